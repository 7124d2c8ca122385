"""The pytest fixture `rehearse`. pytest loads this in every run, so the sandbox is imported only on use."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from eks_components.rehearsal.runner import Rehearsal


@pytest.fixture
def rehearse() -> Iterator[Callable[..., "Rehearsal"]]:
    """`rehearse(program, stack=..., config=...)` starts a rehearsal of a program in a fresh sandbox."""
    if not (find_spec("moto") and find_spec("rattler")):
        pytest.fail("`rehearse` needs the `sandbox` extra: install eks-components[sandbox].", pytrace=False)
    from eks_components.rehearsal.runner import Rehearsal
    from eks_components.sandbox import Sandbox

    def start(program: Path | str | None = None, **options: Any) -> Rehearsal:
        place = {key: options.pop(key) for key in ("region", "account") if key in options}
        return Rehearsal(sandboxes.enter_context(Sandbox(**place)), program, **options)

    with ExitStack() as sandboxes:
        yield start
