"""Every test starts from a cluster as it was created, so the order of the tests cannot matter."""

import copy
from contextlib import ExitStack

import pytest

from eks_components.sandbox import Sandbox


def _all_that_a_test_can_change(live):
    writes = [call for call in live.cloud.journal() if call.mutating]
    return copy.deepcopy((writes, live.cloud.nodes(), live.stack.state(), live.spec, live.rehearsal.steps))


@pytest.fixture(scope="module")
def _untouched():
    """The cluster that the file's last test only looked at, if any, with what closes its sandbox."""
    kept = []
    yield kept
    for _, closing in kept:
        closing.close()


@pytest.fixture
def live(request, _untouched):
    """What the file's `created(sandbox)` makes. It goes on to the next test only if nothing in it changed."""
    with ExitStack() as closing:
        if _untouched:
            live, earlier = _untouched.pop()
            closing.enter_context(earlier)
        else:
            live = request.module.created(closing.enter_context(Sandbox()))
        before = _all_that_a_test_can_change(live)
        yield live
        if _all_that_a_test_can_change(live) == before:
            live.stack.set_spec(live.spec)
            _untouched.append((live, closing.pop_all()))
