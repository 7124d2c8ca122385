"""The pytest fixture `rehearse`. pytest loads this in every run, so the sandbox is imported only on use."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from eks_components.rehearsal.runner import Rehearsal


@pytest.fixture
def rehearse() -> Iterator[Callable[..., "Rehearsal"]]:
    """`rehearse(program, stack=..., config=..., workloads=...)` starts a rehearsal in a fresh sandbox."""
    from eks_components.facts.installation import missing_extra

    if problem := missing_extra("sandbox"):
        pytest.fail(f"`rehearse` {problem}", pytrace=False)
    from eks_components.rehearsal.runner import Rehearsal
    from eks_components.sandbox import Sandbox

    def start(program: Path | str | None = None, **options: Any) -> Rehearsal:
        place = {key: options.pop(key) for key in ("region", "account") if key in options}
        return Rehearsal(sandboxes.enter_context(Sandbox(**place)), program, **options)

    with ExitStack() as sandboxes:
        yield start
