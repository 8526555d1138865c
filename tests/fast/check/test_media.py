"""Images and sounds as samples."""

import io
import wave

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from armnn_deploy.base.errors import InputError
from armnn_deploy.check.user_inputs import read_samples
from armnn_deploy.model import tflite
from support.models import Net

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 6, 3), np.uint8)
GREY = PIXELS[..., 0]
SOUND = np.array([0, 256, -256, 32767, -32768, 1024], np.int16)


def image(pixels, kind="PNG", mode=None, **options):
    picture, stream = Image.fromarray(pixels), io.BytesIO()
    (picture.convert(mode) if mode else picture).save(stream, kind, **options)
    return stream.getvalue()


def sound(frames=SOUND):
    stream = io.BytesIO()
    with wave.open(stream, "wb") as file:
        file.setparams((frames[0].size, 2, 16000, 0, "NONE", ""))
        file.writeframes(frames.tobytes())
    return stream.getvalue()


@pytest.fixture
def read(tmp_path):
    def values_and_note(content, shape, dtype="float32", quantization=None, scaling=None):
        net = Net()
        x = net.input(*shape, name="x", dtype=dtype, quantization=quantization)
        (tmp_path / "sample").write_bytes(content)
        graph = tflite.parse(net.finish(x), "model")
        values, notes = read_samples(graph, [tmp_path / "sample"], scaling)
        return values[x.index][0], " ".join(note.message for note in notes)

    return values_and_note


@pytest.mark.parametrize(
    ("dtype", "quantization", "scaling", "expected", "said"),
    [
        ("float32", None, None, PIXELS / 255, "black is 0 and white is 1."),
        ("float32", None, (-1, 1), PIXELS / 127.5 - 1, "black is -1 and white is 1."),
        ("uint8", None, None, PIXELS, "black is 0 and white is 255."),
        ("int32", None, None, PIXELS, "black is 0 and white is 255."),
        ("uint8", (1 / 128, 128), None, PIXELS, "black is -1 and white is 0.992188, then quant"),
        ("int8", (1 / 255, -128), None, PIXELS.astype(int) - 128, "black is 0 and white is 1,"),
        ("int8", (1, 0), (0, 255), PIXELS.clip(0, 127), "black is 0 and white is 255,"),
    ],
)
def test_an_image_is_scaled_as_the_report_says(read, dtype, quantization, scaling, expected, said):
    values, note = read(image(PIXELS), (1, 5, 6, 3), dtype, quantization, scaling)
    np.testing.assert_allclose(values[0], expected, atol=1e-6)
    assert f"'x' from sample: RGB; {said}" in note


@pytest.mark.parametrize(
    ("pixels", "shape", "expected"),
    [
        (PIXELS, (5, 6, 3), PIXELS),
        (PIXELS, (2, 5, 6, 3), [PIXELS] * 2),
        (PIXELS, (1, 3, 5, 6), PIXELS.transpose(2, 0, 1)),
        (PIXELS, (1, 90), PIXELS),
        (GREY, (1, 5, 6), GREY),
        (GREY, (1, 5, 6, 1), GREY),
        (GREY, (1, 5, 6, 3), np.dstack([GREY] * 3)),
        (GREY.astype(np.uint16) * 257, (1, 30), GREY),
        (np.dstack([PIXELS, GREY]), (1, 5, 6, 3), PIXELS),
    ],
)
def test_an_image_takes_the_layout_of_the_input(read, pixels, shape, expected):
    assert read(image(pixels), shape, "uint8")[0].tolist() == np.reshape(expected, shape).tolist()


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_a_photo_is_turned_upright_and_resized(read, mode):
    lying = np.zeros((64, 96, 3), np.uint8)
    lying[:, :48, 0] = 255
    exif = Image.Exif()
    exif[0x0112] = 6  # its left side is the top
    values, note = read(image(lying, "JPEG", mode, exif=exif), (1, 8, 8, 3))
    np.testing.assert_allclose(values[0, [0, -1]].mean(axis=1), [[1, 0, 0], [0, 0, 0]], atol=0.03)
    assert "resized to 8x8" in note


@pytest.mark.parametrize(
    ("dtype", "quantization", "expected"),
    [("float32", None, SOUND / 32768), ("int16", None, SOUND), ("int8", (0.5, 0), SOUND >> 8)],
)
def test_a_sound_keeps_its_values(read, dtype, quantization, expected):
    assert read(sound(), (1, 6), dtype, quantization)[0].tolist() == [expected.tolist()]


@pytest.mark.parametrize("subtype", ["PCM_24", "FLOAT"])
@pytest.mark.parametrize("header", ["WAV", "WAVEX"])
def test_every_way_of_saving_a_sound_gives_the_same(read, subtype, header):
    stream = io.BytesIO()
    soundfile.write(stream, SOUND / 32768, 16000, subtype, format=header)
    assert read(stream.getvalue(), (6,), "int16")[0].tolist() == SOUND.tolist()


def test_a_sound_is_mixed_cut_or_padded_as_the_report_says(read):
    stereo = np.stack([SOUND // 2 * 2, SOUND * 0], axis=1)
    values, note = read(sound(stereo), (1, 4, 1), "int16")
    assert values.ravel().tolist() == (SOUND[:4] // 2).tolist()
    assert "16000 Hz, mixed to mono, cut to 4 frames; full scale is -32768 to 32768" in note
    values, note = read(sound(stereo), (1, 7, 2), "int16")
    assert values[0].tolist() == [*stereo.tolist(), [0, 0]]
    assert "padded with silence to 7 frames" in note


@pytest.mark.parametrize(
    ("content", "shape", "said"),
    [
        (sound(), (1, 49, 10, 1), "which is no waveform"),
        (sound()[:30], (1, 6), "damaged sound"),
        (sound()[:44], (1, 6), "is empty"),
        (image(PIXELS), (1, 640), "is an image of 6x5, but"),
        (image(PIXELS)[:60], (1, 5, 6, 3), "damaged image"),
        (image(np.zeros((10_000, 10_000), bool)), (1, 5, 6, 3), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_does_not_fit_is_refused_with_its_cause(read, content, shape, said):
    with pytest.raises(InputError, match=said):
        read(content, shape)


def test_raw_values_that_begin_as_a_jpeg_does_stay_raw(read):
    values, note = read(b"\xff\xd8\xff\x01", (1, 4), "int8")
    assert (values.tolist(), note) == ([[-1, -40, -1, 1]], "")


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    content=st.sampled_from([image(PIXELS), image(PIXELS, "JPEG"), sound()]),
    changes=st.lists(st.tuples(st.integers(8, 700), st.integers(0, 255)), min_size=1, max_size=3),
)
def test_a_damaged_file_is_read_or_refused(read, content, changes):
    damaged = bytearray(content)
    for at, byte in changes:
        damaged[at % len(damaged)] = byte
    try:
        assert np.isfinite(read(bytes(damaged), (1, 30))[0]).all()
    except InputError as refusal:
        assert "sample" in refusal.message
