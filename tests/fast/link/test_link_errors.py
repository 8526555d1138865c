"""A failed link shows the reason that the real linker gave."""

import subprocess

import pytest

from armnn_deploy.base.errors import DeployError, HostError
from armnn_deploy.base.logged import run_logged

SOURCES = {
    "main": "int main() {}",
    "again": "int main() {}",
    "needy": "int lacking();\nint wanted = lacking();",
    # In a static link, GNU ld warns of each of these calls before it comes to any error.
    "noisy": 'extern "C" int getpwnam(), getgrgid(), getpwuid();\n'
    "int noise() { return getpwnam() + getgrgid() + getpwuid(); }",
}
REASONS = {
    "needy.o": r"undefined (reference to|symbol:( needy\.o:)?) .?lacking",  # mold 1.0 has the file
    "again.o": r"(multiple definition of|duplicate symbol).*main",
    "-lnowhere": r"(cannot find|unable to find|not found).*nowhere",
    "-Wl,--nonsense": r"(unrecognized|unknown).*--nonsense|--nonsense: unknown",
    "foreign.o": r"foreign\.o.*(wrong format|unsupported|incompatible)",
    "-Wl,-T,broken.ld": r"broken\.ld:1",
    "-Wl,--fatal-warnings,-z,nonsense": r"nonsense",
}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    for name, text in {**SOURCES, "foreign": "int foreign() { return 0; }"}.items():
        compiler = "arm-linux-gnueabihf-g++" if name == "foreign" else "g++"
        command = [compiler, "-xc++", "-c", "-", "-o", folder / f"{name}.o"]
        subprocess.run(command, input=text.encode(), check=True)
    (folder / "broken.ld").write_text("nonsense (\n")
    return folder


@pytest.mark.parametrize("linker", ["bfd", "gold", "mold", "lld"])
@pytest.mark.parametrize("fault", REASONS)
def test_the_reason_is_shown(objects, linker, fault):
    command = ["g++", f"-fuse-ld={linker}", "-static", "main.o", fault]
    with pytest.raises(DeployError, match=REASONS[fault]):
        run_logged("Linking", command, objects / "log", cwd=objects)


def test_warnings_do_not_crowd_out_the_reason_and_its_place(objects):
    command = ["g++", "-fuse-ld=bfd", "-static", "main.o", "noisy.o", "needy.o"]
    with pytest.raises(DeployError, match=r"(?s)needy\.o: in function.*lacking") as raised:
        run_logged("Linking", command, objects / "log", cwd=objects)
    assert "warning" in (objects / "log").read_text().partition("lacking")[0]
    assert "warning" not in raised.value.message


@pytest.mark.parametrize("victim", ["cc1plus", "ld"])
def test_a_tool_that_is_killed_is_the_hosts_trouble(tmp_path, victim):
    (tmp_path / victim).write_text("#!/bin/sh\nkill -KILL $$\n")
    (tmp_path / victim).chmod(0o755)
    with pytest.raises(HostError, match="was killed"):
        run_logged("Building", ["g++", "-B.", "-xc++", "/dev/null"], tmp_path / "log", cwd=tmp_path)
