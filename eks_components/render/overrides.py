"""The rule by which a guard remembers the overrides of earlier updates."""

import json
from collections.abc import Mapping
from typing import Any

from eks_components.errors import Problem
from eks_components.render.transitions import UNKNOWN


def remember(old: Mapping[str, str] | None, new: Mapping[str, Any]) -> tuple[dict[str, str], list[Problem]]:
    """What each override last made of its argument, until `keep` takes that over."""

    def is_kept(key: str) -> bool:
        address, *path = json.loads(key)
        return any(f"{'.'.join(path)}.".startswith(f"{each}.") for each in new["keep"].get(address, ()))

    known = {key: value for key, value in new["now"].items() if value != UNKNOWN}
    return {key: value for key, value in {**(old or {}), **known}.items() if not is_kept(key)}, []
