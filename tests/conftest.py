import resource
import signal

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Some tests crash programs on purpose.
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
# Others press Ctrl-C, which a shell's background job ignores, and its children with it.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Whichever test first needs some libraries builds them, or waits for that.
_SECONDS_WITH_A_BUILD = 2400
_MAY_BUILD = {"armv7", "aarch64", "cold_build"}


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run those marked cold_build or slow")


@pytest.hookimpl(tryfirst=True)  # -m must see the marks
def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: "fast" not in item.path.parts)
    for item in items:
        if item.path.parent.name == "e2e" or item.path.stem.endswith("_built"):
            item.add_marker(pytest.mark.armv7)
        needs = {mark.name for mark in item.iter_markers()}
        if needs & _MAY_BUILD:
            item.add_marker(pytest.mark.timeout(_SECONDS_WITH_A_BUILD))
        if needs & {"cold_build", "slow"} and not config.getoption("--all"):
            item.add_marker(pytest.mark.skip(reason="runs under ./test --all"))
