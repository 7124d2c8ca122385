"""Tell the drain that a cluster which this program only refers to is not going."""

from typing import Any
from weakref import WeakKeyDictionary

import pulumi
from pulumi import Input, Resource, ResourceOptions

from eks_components.components.actions.drain.resources import DrainCheck

_SAID: WeakKeyDictionary[Any, dict[str, list[Resource | str]]] = WeakKeyDictionary()


def say_it_stays(name: str, endpoint: Input[str], cluster: Resource | str) -> None:
    """Or the removal of the program's last group would look like a destroy, which drains nothing."""
    said = _SAID.setdefault(pulumi.runtime.get_root_resource(), {}).setdefault(name, [])
    if cluster not in said:
        said.append(cluster)  # Two may share a name, under different parents.
        DrainCheck(f"{name}-stays-{len(said)}", endpoint=endpoint, opts=ResourceOptions())
