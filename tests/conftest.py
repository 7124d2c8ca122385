import gc
import os
import signal
from pathlib import Path

import pytest

from eks_components import sandbox as sandboxes

# A shell starts a background job with SIGINT ignored. Our children would inherit that, and some are sent it.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

_STARTUP = str(Path(__file__).parent / "support" / "startup")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [_STARTUP, os.environ.get("PYTHONPATH")]))

# Or their failed assertions would show no values, and a violation no message.
pytest.register_assert_rewrite("tests.day_two.live", "tests.faults.killing")


def pytest_collection_finish():
    """A plan makes a great many Outputs, and each full collection would walk all of the loaded SDKs."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture
def sandbox():
    """A fresh sandbox."""
    with sandboxes.Sandbox() as box:
        yield box
        print(box.log("cloud"), box.log("providers"))  # Shown if the test failed.


@pytest.fixture(scope="module")
def module_sandbox():
    """One sandbox for all the tests of a file."""
    with sandboxes.Sandbox() as box:
        yield box
