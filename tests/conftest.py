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


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked long")


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: "fast" not in item.path.parts)
    if not config.getoption("--all"):
        for item in items:
            if item.get_closest_marker("long"):
                item.add_marker(pytest.mark.skip(reason="runs under ./test --all"))
