"""Tell the drain that a cluster which this program only refers to is not going."""

from typing import Any
from weakref import WeakKeyDictionary

import pulumi
from pulumi import Input, Resource, ResourceOptions

from eks_components.components.actions.drain.resources import DrainCheck

_SAID: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


def say_it_stays(name: str, endpoint: Input[str], parent: Resource | None = None) -> None:
    """Or the removal of the program's last group would look like a destroy, which drains nothing."""
    said = _SAID.setdefault(parent or pulumi.runtime.get_root_resource(), set())
    if name not in said:
        said.add(name)
        DrainCheck(name, endpoint=endpoint, opts=ResourceOptions(parent=parent))
