"""The steps that EKS allows, as both the spec and the guards need them.

The guards run in a process of their own on every preview, which must not pay for loading the spec's models.
"""

from typing import Literal

AuthMode = Literal["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"]  # In the only order that EKS allows.
MAX_SKEW = 3


def minor(version: str) -> int:
    return int(version.split(".")[1])
