"""Kubernetes' way of writing amounts, such as 250m and 2Gi."""

import re

_FACTORS = {"n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0}
_FACTORS |= {suffix: 1000.0**power for power, suffix in enumerate("kMGTPE", 1)}
_FACTORS |= {f"{suffix}i": 1024.0**power for power, suffix in enumerate("KMGTPE", 1)}
_QUANTITY = re.compile(rf"([+-]?[\d.]+(?:[eE][+-]?\d+)?)({'|'.join(_FACTORS)})")

MIB = 1024**2
GIB = 1024**3


def quantity(text: object) -> float:
    """In CPUs, bytes or pieces."""
    parts = _QUANTITY.fullmatch(str(text))
    if parts is None:
        raise ValueError(f"{text!r} is not a quantity")
    return float(parts[1]) * _FACTORS[parts[2]]
