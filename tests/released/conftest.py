import pytest

from released.surface import furnish


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Where the calls are made."""
    return furnish(tmp_path_factory.mktemp("released"))
