"""The rule by which a guard refuses to replace a role's policy with itself."""

from collections.abc import Mapping
from typing import Any

from eks_components.errors import Problem
from eks_components.render.transitions import UNKNOWN


def judge(old: list[str] | None, new: Mapping[str, Any]) -> tuple[list[str], list[Problem]]:
    """One that the stack never had is made with no harm."""
    message = (
        "this update would replace it with itself, which takes the policy from the role. Leave out "
        "`--replace`, or give the policy its old key."
    )
    problems = [
        Problem((key,), message)
        for key, grant in new.items()
        if grant["remade"] is True and grant["policy"] != UNKNOWN and grant["policy"] in (old or ())
    ]
    return sorted(grant["policy"] for grant in new.values()), problems
