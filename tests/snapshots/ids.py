"""Swaps what AWS chose when a snapshot was taken (ids, endpoint, CA, IPv6 ranges) for what it chooses now."""

import re
from base64 import b64decode, b64encode
from ipaddress import IPv6Address, IPv6Network

_IPV6 = re.compile(r"\b(?:[0-9a-f]{1,4}:){1,7}:[0-9a-f]{0,4}\b|\b(?:[0-9a-f]{1,4}:){1,7}:")
_SHORTEST_ID = 12  # Shorter text, such as a version or a status, may stand for anything elsewhere.


class Ids:
    def __init__(self):
        self._texts = {}
        self._ranges = {}

    def learn(self, old, new):
        """From one resource's outputs, then and now. Give a resource after those that it refers to."""
        if isinstance(old, dict) and isinstance(new, dict):
            for key in sorted(old.keys() & new.keys(), key=lambda key: (key != "id", key)):
                if key not in ("userData", "__meta"):
                    self.learn(old[key], new[key])
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) == 1:
            self.learn(old[0], new[0])  # A longer list is a set of others' ids, in any order.
        elif isinstance(old, str) and isinstance(new, str) and new and self.swap(old) != new:
            if re.fullmatch(r"[0-9a-f:]+::/\d+", old):
                self._ranges[IPv6Network(old)] = IPv6Network(new)
            elif len(old) >= _SHORTEST_ID:
                self._texts.setdefault(old.removeprefix("https://"), new.removeprefix("https://"))

    def swap(self, value, key=None):
        if isinstance(value, dict):
            return {self.swap(name): self.swap(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.swap(item) for item in value]
        if not isinstance(value, str):
            return value
        if key == "userData":
            return b64encode(self.swap(b64decode(value).decode()).encode()).decode()
        if found := sorted((old for old in self._texts if old in value), key=len, reverse=True):
            value = re.sub("|".join(map(re.escape, found)), lambda match: self._texts[match[0]], value)
        return _IPV6.sub(self._move, value) if self._ranges and "::" in value else value

    def _move(self, match):
        address = IPv6Address(match[0])
        for old, new in self._ranges.items():
            if address in old:
                return str(new[int(address) - int(old[0])])
        return match[0]
