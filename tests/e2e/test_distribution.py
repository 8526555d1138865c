"""The tool as it reaches other machines: installed, and from a fresh copy with an empty cache."""

import os
import shutil
import subprocess
import sys

import pytest

from support.tool import ROOT, WANDBOARD, by_default


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_checkout(folder):
    """A repository with the files that are here now, committed or not."""
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.mark.parametrize("route", by_default(1, ["wheel", "git"]))
def test_an_installed_tool_does_the_main_job_without_a_checkout(built, tmp_path, route):
    expected = built().read_bytes()
    source = copy_of_checkout(tmp_path / "source")
    pip = [sys.executable, "-m", "pip"]
    if route == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
        requirement = next(tmp_path.glob("*.whl"))
    else:
        requirement = f"git+{source.as_uri()}"
    # The dependencies come from this environment; the installed copy is ahead of them on the path.
    site = tmp_path / "site"
    run(*pip, "install", "--no-deps", "--target", site, requirement)
    shutil.rmtree(source)

    command = [site / "bin/armnn-deploy", "build", "--target", WANDBOARD, "--static"]
    run(*command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)})
    out = tmp_path / "out" / WANDBOARD
    assert str(site) in (out / "compile_commands.json").read_text()
    assert (out / "armnn-run").read_bytes() == expected


@pytest.mark.cold_build
def test_a_fresh_clone_with_an_empty_cache_gives_the_same_bytes(built, tmp_path):
    clone = copy_of_checkout(tmp_path / "Größe mit Lücken" / "clone")
    environment = {**os.environ, "ARMNN_DEPLOY_HOME": str(clone.parent / "zwischen speicher ü")}
    run("./build", "--target", WANDBOARD, "--static", cwd=clone, env=environment)
    for name in ("armnn-run", "armnn-run.debug"):
        assert (clone / "out" / WANDBOARD / name).read_bytes() == built().with_name(
            name
        ).read_bytes()
