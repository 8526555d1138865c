import pytest

from support.binaries import Workshop


@pytest.fixture(scope="session")
def miniature(tmp_path_factory):
    flags = ("-O2", "-fPIC", "-ffunction-sections", "-fdata-sections")
    return Workshop(tmp_path_factory.mktemp("miniature"), flags=flags).miniature()


@pytest.fixture(scope="session")
def program(miniature):
    """Static, with both backends, symbols, relocations and a map."""
    options = "-Wl,--gc-sections,--emit-relocs,--build-id,-Map=program.map"
    registrars = ("ref_registrar.o", "npu_glue.o")
    return miniature.link("program", "-static", options, "main.o", *registrars, "libarmnn.a")


@pytest.fixture
def workshop(tmp_path):
    return Workshop(tmp_path)
