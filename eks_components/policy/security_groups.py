"""Which security groups a launch template gives its nodes, and which of those have the cluster tag."""

from collections import defaultdict
from typing import Any

from eks_components.facts import tokens
from eks_components.facts.wire import UNKNOWN
from eks_components.policy.stack import Node, Stack, Target
from eks_components.policy.values import dig, listed, text
from eks_components.render.names import CLUSTER_TAG

Tagged = dict[str, bool | None]
"""Whether each group has the cluster tag, by its name in a message. None where that cannot be told."""

_PRIMARY = "the cluster's primary security group"


def security_groups(stack: Stack, cluster: Node | None, template: Node) -> Tagged:
    found: Tagged = {}
    for key in ("vpcSecurityGroupIds", "securityGroups", "networkInterfaces"):
        found |= _groups_in(stack, cluster, template, key)
    return found


def _groups_in(stack: Stack, cluster: Node | None, template: Node, key: str) -> Tagged:
    lists = _id_lists(template, key)
    ids = [id_ for each in lists for id_ in listed(each)]
    own = [group for id_ in ids for group in stack.named(tokens.SECURITY_GROUP, id_)]
    others = [id_ for id_ in ids if not stack.named(tokens.SECURITY_GROUP, id_)]
    primary_id = text(dig(cluster.outputs.get("vpcConfig"), "clusterSecurityGroupId")) if cluster else ""
    found: Tagged = {}
    if UNKNOWN in others:  # The ids are unknown, but not the resources that they come from.
        sources = [group for group in stack.sources(template, key, tokens.SECURITY_GROUP) if group not in own]
        own += sources
        has_unexplained_id = others.count(UNKNOWN) > len(sources)
        if not primary_id and cluster in stack.sources(template, key):
            # The cluster may be a source only because a group's id was passed along with its outputs.
            found[_PRIMARY] = True if has_unexplained_id else None
        if has_unexplained_id or UNKNOWN in lists:  # An unknown list may hold any number of groups.
            found[UNKNOWN] = None
    found |= {str(group): _has_cluster_tag(stack, group) for group in own}
    for id_ in filter(text, others):
        found |= {_PRIMARY: True} if id_ == primary_id else {id_: None}
    return found


def _id_lists(template: Node, key: str) -> list[Any]:
    """The lists of ids in an input. Each may be absent or unknown."""
    if key == "networkInterfaces":
        return [dig(interface, "securityGroups") for interface in listed(template.get(key))]
    return [template.get(key)]


def _has_cluster_tag(stack: Stack, group: Node) -> bool | None:
    tags = group.get("tags") or {}
    if tags == UNKNOWN:
        return None
    keys = [*tags, *stack.derive(_separate_tags).get(group, ())]
    if any(key.startswith(CLUSTER_TAG) for key in keys):
        return True
    return None if UNKNOWN in keys else False


def _separate_tags(stack: Stack) -> dict[Target | None, list[str]]:
    """The keys that `ec2.Tag` resources give to each security group."""
    keys = defaultdict(list)
    for tag in stack.of_type(tokens.EC2_TAG):
        keys[stack.target(tag, "resourceId", tokens.SECURITY_GROUP)].append(str(tag.get("key")))
    return dict(keys)
