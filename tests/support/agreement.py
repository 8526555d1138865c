"""Running a model in a built program, and holding it to LiteRT."""

import numpy as np

from support.models import random_inputs, reference_outputs
from support.tool import emulate


def run_model(program, model, folder, *arguments, seed=0, **cpu):
    """Run on seeded inputs. Returns the finished process, and the bytes of each output."""
    (folder / "model.tflite").write_bytes(model)
    for number, values in enumerate(random_inputs(model, seed)):
        np.save(folder / f"input{number}.npy", values)
        arguments += ("--input", f"input{number}.npy")
    done = emulate(
        program, "model.tflite", "--output-dir", "outputs", *arguments, cwd=folder, **cpu
    )
    files = sorted(folder.glob("outputs/*.bin"), key=lambda path: int(path.stem))
    return done, [path.read_bytes() for path in files] if done.returncode == 0 else []


def assert_agrees_with_litert(program, model, folder, *arguments):
    """As near as stock Arm NN is on healthy models: 2 steps, or 1e-5 of the largest value."""
    done, outputs = run_model(program, model, folder, *arguments)
    assert done.returncode == 0, done.stderr
    for output, expected in zip(
        outputs, reference_outputs(model, random_inputs(model)), strict=True
    ):
        actual = np.frombuffer(output, expected.dtype).reshape(expected.shape)
        allowed = 1e-5 * max(1, np.abs(expected).max()) if expected.dtype.kind == "f" else 2
        np.testing.assert_allclose(
            actual.astype(float), expected.astype(float), rtol=0, atol=allowed
        )
