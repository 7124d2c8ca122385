"""Reading properties of which any part may be absent, or unknown during a preview."""

import json
from contextlib import suppress
from ipaddress import collapse_addresses, ip_network
from typing import Any

from eks_components.facts.wire import UNKNOWN


def dig(value: Any, *keys: str) -> Any:
    """The value at a path: None where it is absent, UNKNOWN where any step is unknown."""
    for key in keys:
        if not isinstance(value, dict):
            return UNKNOWN if value == UNKNOWN else None
        value = value.get(key)
    return value


def text(value: Any) -> str:
    """A known string, or the empty one."""
    return value if isinstance(value, str) and value != UNKNOWN else ""


def listed(value: Any) -> list[Any]:
    """A list as it is, and a single value (as IAM allows, or UNKNOWN) as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def blocks(value: Any) -> list[dict[str, Any]]:
    """The known mappings of a list."""
    return [item for item in listed(value) if isinstance(item, dict)]


def is_true(value: Any) -> bool:
    """Launch templates and provider settings spell their booleans as strings."""
    return value is True or text(value).lower() == "true"


def is_off(value: Any) -> bool:
    """Known not to be true."""
    return value != UNKNOWN and not is_true(value)


def from_json(value: Any) -> Any:
    """A document that may be given as JSON text. Invalid text is the provider's to refuse."""
    try:
        return json.loads(value) if text(value) else value
    except ValueError:
        return None


def covers_everyone(ranges: list[Any]) -> str:
    """The ranges, as text, if together they span all of IPv4 or IPv6: two halves are as open as the whole."""
    by_family: dict[int, list[Any]] = {4: [], 6: []}
    for cidr in map(text, ranges):
        with suppress(ValueError):
            network = ip_network(cidr, strict=False)
            by_family[network.version].append(network)
    wide_open = [
        nets for nets in by_family.values() if any(n.prefixlen == 0 for n in collapse_addresses(nets))
    ]
    return ", ".join(str(network) for networks in wide_open for network in networks)
