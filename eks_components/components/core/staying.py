"""Tell the drain that a cluster which this program only refers to is not going."""

import pulumi
from pulumi import Input, Resource, ResourceOptions

from eks_components.components.actions.drain.resources import DrainCheck
from eks_components.internals import kept_on


class _Said(dict[str, list[Resource | str]]):
    """The clusters that this program has named, by name."""


def say_it_stays(name: str, endpoint: Input[str], cluster: Resource | str) -> None:
    """Or the removal of the program's last group would look like a destroy, which drains nothing."""
    said = kept_on(pulumi.runtime.get_root_resource(), _Said).setdefault(name, [])
    if cluster not in said:
        said.append(cluster)  # Two may share a name, under different parents.
        DrainCheck(f"{name}-stays-{len(said)}", endpoint=endpoint, opts=ResourceOptions())
