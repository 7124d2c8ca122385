"""A stack and its nodes at one moment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from eks_components.facts import tokens
from eks_components.sandbox.cloud.client import Node

SECRET = "4dabf18193072939515e22adb298388d"  # The key that marks an encrypted value.
NAME_OF_GROUP = {tokens.NODE_GROUP: "nodeGroupName", tokens.AUTO_SCALING_GROUP: "name"}

_COMPONENT = "eks-components:index:"
# The output by which the sandbox lists a leftover, where that is not the resource's id.
_LISTED_BY = {
    **NAME_OF_GROUP,
    "aws:ec2/placementGroup:PlacementGroup": "placementGroupId",
    tokens.FARGATE_PROFILE: "fargateProfileName",
    "aws:iam/openIdConnectProvider:OpenIdConnectProvider": "url",
    "aws:iam/policy:Policy": "name",
    "aws:sqs/queue:Queue": "name",
}

Resource = dict[str, Any]


@dataclass(frozen=True)
class Snapshot:
    resources: list[Resource]
    nodes: list[Node]

    def of_type(self, *types: str) -> list[Resource]:
        return [resource for resource in self.resources if resource["type"] in types]

    @cached_property
    def _platforms(self) -> list[str]:
        return [name_in(platform["urn"]) for platform in self.of_type(f"{_COMPONENT}Platform")]

    def short_name(self, name: str) -> str:
        """A resource's name as the spec has it. With several Platforms, only the full name is clear."""
        return name.removeprefix(f"{self._platforms[0]}-") if len(self._platforms) == 1 else name

    def group_key(self, resource: Resource) -> str:
        """A group of ours stays the same group across a change of its kind or generation."""
        ours = any(is_inside(resource["urn"], kind) for kind in ("ManagedNodeGroup", "SelfManagedNodeGroup"))
        return self.short_name(name_in(resource["parent" if ours else "urn"]))

    @cached_property
    def groups(self) -> dict[str, str]:
        """The key of each group, by its name in AWS."""
        return {
            name: self.group_key(resource)
            for resource in self.of_type(*NAME_OF_GROUP)
            if isinstance(name := resource.get("outputs", {}).get(NAME_OF_GROUP[resource["type"]]), str)
        }

    def nodes_of(self, key: str) -> dict[str, Node]:
        return {node.instance_id: node for node in self.nodes if self.groups.get(node.group) == key}

    def retained(self) -> list[Resource]:
        """What the program asks to outlive it."""
        return [
            resource
            for resource in self.resources
            if resource.get("id")
            and (resource.get("retainOnDelete") or resource.get("inputs", {}).get("skipDestroy"))
        ]


def listed_as(resource: Resource) -> str:
    """The word that stands for a resource among the sandbox's leftovers."""
    return str(resource.get("outputs", {}).get(_LISTED_BY.get(resource["type"])) or resource["id"])


def is_inside(urn: str, kind: str) -> bool:
    """Whether a resource descends from a component of ours of that kind."""
    return f"{_COMPONENT}{kind}$" in urn


def name_in(urn: str) -> str:
    return urn.split("::", 3)[3]
