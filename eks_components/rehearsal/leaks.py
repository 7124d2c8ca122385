"""Where a secret of the stack's configuration shows in the clear. In a sandbox, all have one known value."""

import base64
from collections.abc import Iterator

from eks_components.rehearsal.nouns import noun_of
from eks_components.rehearsal.snapshot import Snapshot, name_in
from eks_components.sandbox import Result
from eks_components.sandbox.cloud.client import Violation

_SECRET = "sandbox-secret"
# User data is in base64, where the secret reads in one of three ways, by its offset.
_FORMS = (_SECRET, *(base64.b64encode(_SECRET[skip : skip + 12].encode()).decode() for skip in range(3)))


def leaks(stack: Snapshot, result: Result) -> Iterator[Violation]:
    for resource in stack.resources:
        if _holds_secret(str(resource)):
            where = f"{noun_of(resource['type'])} {name_in(resource['urn'])}"
            yield Violation(
                "secrets", f"A secret of the configuration is in the state of {where} in the clear."
            )
    if _holds_secret(result.output):
        yield Violation("secrets", "A secret of the configuration was printed.")


def _holds_secret(text: str) -> bool:
    return any(form in text for form in _FORMS)
