"""Swaps what AWS chose for a stack (ids, endpoint, CA, addresses) for what the sandbox chooses."""

import re
from base64 import b64decode, b64encode
from ipaddress import IPv6Address, IPv6Network
from typing import Any

_IPV4 = re.compile(r"(\d{1,3}\.){3}\d{1,3}")
_IPV6 = re.compile(r"\b(?:[0-9a-f]{1,4}:){1,7}:[0-9a-f]{0,4}\b|\b(?:[0-9a-f]{1,4}:){1,7}:")
_SHORTEST_ID = 12  # Shorter text, such as a version or a status, may stand for anything elsewhere.
# AWS keeps these as they were given, or they name nothing.
_NOT_CHOSEN = re.compile(r"__.*|userData|tags.*|.*[pP]olicy|status|.*(At|Date|Time|Timestamp|Version|Type)")


class Ids:
    """Threads may share it: a resource is given only after those that it refers to."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._ranges: dict[IPv6Network, IPv6Network] = {}

    def learn(self, old: Any, new: Any) -> None:
        """From one resource's outputs, then and now."""
        if isinstance(old, dict) and isinstance(new, dict):
            for key in sorted(old.keys() & new.keys(), key=lambda key: (key != "id", key)):
                if not _NOT_CHOSEN.fullmatch(key):
                    self.learn(old[key], new[key])
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) == 1:
            self.learn(old[0], new[0])  # A longer list is a set of others' ids, in any order.
        elif isinstance(old, str) and isinstance(new, str) and new and self.swap(old) != new:
            if re.fullmatch(r"[0-9a-f:]+::/\d+", old) and "::/" in new:
                self._ranges[IPv6Network(old, strict=False)] = IPv6Network(new, strict=False)
            elif len(old) >= _SHORTEST_ID or _IPV4.fullmatch(old):
                self._texts.setdefault(old.removeprefix("https://"), new.removeprefix("https://"))

    def swap(self, value: Any, key: str | None = None) -> Any:
        if isinstance(value, dict):
            return {self.swap(name): self.swap(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.swap(item) for item in value]
        if not isinstance(value, str):
            return value
        if key == "userData" and (text := _decoded(value)):
            return value if (new := self.swap(text)) == text else b64encode(new.encode()).decode()
        if found := sorted((old for old in list(self._texts) if old in value), key=len, reverse=True):
            whole = rf"(?<!\d)({'|'.join(map(re.escape, found))})(?!\d)"
            value = re.sub(whole, lambda match: self._texts[match[0]], value)
        return _IPV6.sub(self._move, value) if self._ranges and "::" in value else value

    def _move(self, match: re.Match[str]) -> str:
        try:
            address = IPv6Address(match[0])
        except ValueError:
            return match[0]
        for old, new in list(self._ranges.items()):
            if address in old:
                return str(new[0] + (int(address) - int(old[0])))
        return match[0]


def _decoded(user_data: str) -> str | None:
    try:
        return b64decode(user_data, validate=True).decode()
    except ValueError:
        return None
