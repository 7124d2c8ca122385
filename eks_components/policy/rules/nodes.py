"""Rules on node groups and their launch templates."""

from collections.abc import Iterator
from typing import Any

from eks_components.facts import tokens
from eks_components.facts.steps import MAX_SKEW
from eks_components.facts.wire import UNKNOWN
from eks_components.policy.rule import Finding, Options, resource_rule, stack_rule
from eks_components.policy.security_groups import security_groups
from eks_components.policy.stack import Node, Stack
from eks_components.policy.topology import clusters, template_reference
from eks_components.policy.values import blocks, covers_everyone, dig, is_off, listed, text
from eks_components.policy.versions import minor
from eks_components.render.names import CLUSTER_TAG

_NAME_KEYS = {tokens.NODE_GROUP: "nodeGroupName", tokens.AUTO_SCALING_GROUP: "name"}
_LOGIN_PORTS = {22: "SSH", 3389: "RDP"}
_RANGE_KEYS = ("cidrBlocks", "ipv6CidrBlocks", "cidrIpv4", "cidrIpv6")


def _groups(stack: Stack) -> list[Node]:
    return [c.node for cluster in clusters(stack) for c in cluster.compute if c.node.type in _NAME_KEYS]


@stack_rule()
def replaceable_node_group_names(stack: Stack, _: Options) -> Iterator[Finding]:
    """A node group's replacement can be created before the old group is deleted."""
    for node in _groups(stack):
        key = _NAME_KEYS[node.type]
        harm = "so a replacement deletes all its nodes before it makes new ones"
        if node.has_fixed(key):
            yield node, f"It has a fixed {key}, {harm}. Give it a name prefix instead."
        elif node.delete_before_replace:
            yield node, f"It has delete_before_replace set, {harm}. Remove that option."


@stack_rule()
def pinned_launch_template_version(stack: Stack, _: Options) -> Iterator[Finding]:
    """A node group names its launch template's version by number, not `$Latest` or `$Default`."""
    for node in _groups(stack):
        version = dig(template_reference(node)[1], "version")
        if version in ("$Latest", "$Default"):
            harm = (
                "EKS reads back a number, so every deploy updates the group"
                if node.type == tokens.NODE_GROUP
                else "a change to the template starts no instance refresh"
            )
            yield node, f"Its template version is `{version}`: {harm}. Pass the template's latest_version."


@stack_rule()
def node_version_skew(stack: Stack, _: Options) -> Iterator[Finding]:
    """A node group is no newer than its control plane, and at most three minor versions older."""
    for cluster in clusters(stack):
        control_plane = minor(cluster.node.get("version")) if cluster.node else None
        for node in (compute.node for compute in cluster.compute):
            own = minor(node.get("version"))
            if control_plane and own and not 0 <= control_plane - own <= MAX_SKEW:
                yield (
                    node,
                    f"It runs 1.{own} and the control plane 1.{control_plane}. "
                    f"Give it a version from 1.{control_plane - MAX_SKEW} to 1.{control_plane}.",
                )


@stack_rule()
def one_tagged_security_group(stack: Stack, _: Options) -> Iterator[Finding]:
    """Exactly one of a node's security groups has the `kubernetes.io/cluster/<name>` tag."""
    for cluster in clusters(stack):
        for compute in cluster.compute:
            groups = security_groups(stack, cluster.node, compute.template) if compute.template else {}
            if not groups:  # A managed group then gets the one that EKS made and tagged.
                continue
            tagged = [label for label, has_tag in groups.items() if has_tag]
            harm = "so load balancers cannot register its nodes"
            if len(tagged) > 1:
                fix = "Remove the tag from all but one, or attach only one of them."
                yield compute.node, f"{' and '.join(tagged)} each have the cluster tag, {harm}. {fix}"
            elif all(has_tag is False for has_tag in groups.values()):
                fix = f"Tag one with {CLUSTER_TAG}<name>, or attach the cluster's primary security group."
                yield compute.node, f"None of its security groups has the cluster tag, {harm}. {fix}"


@resource_rule(tokens.LAUNCH_TEMPLATE, tokens.LAUNCH_CONFIGURATION, tokens.NODE_GROUP)
def imdsv2_required(node: Node, _: Options) -> Iterator[str]:
    """Instances answer only IMDSv2."""
    harm = "so a forged request from a pod can read the node's credentials"
    metadata = node.get("metadataOptions")
    is_served = dig(metadata, "httpEndpoint") != "disabled"
    if node.type == tokens.NODE_GROUP:
        if node.get("launchTemplate") is None and text(node.get("amiType")).startswith("AL2_"):
            yield f"Amazon Linux 2 allows IMDSv1, {harm}. Use a launch template with http_tokens `required`."
    elif is_served and dig(metadata, "httpTokens") not in ("required", UNKNOWN):
        yield f"It does not rule out IMDSv1, {harm}. Set metadata_options.http_tokens to `required`."


@resource_rule(tokens.LAUNCH_TEMPLATE, tokens.LAUNCH_CONFIGURATION, tokens.NODE_GROUP)
def disks_encrypted(node: Node, _: Options) -> Iterator[str]:
    """The disks of nodes are encrypted."""
    if node.type == tokens.NODE_GROUP:
        if node.get("launchTemplate") is None:
            yield "With no launch template, nothing encrypts its disks. Give it one that sets ebs.encrypted."
        return
    if node.type == tokens.LAUNCH_CONFIGURATION:
        disks = {"the root device": node.get("rootBlockDevice") or {}}
        disks |= {text(disk.get("deviceName")): disk for disk in blocks(node.get("ebsBlockDevices"))}
    elif mappings := node.get("blockDeviceMappings"):
        disks = {text(m.get("deviceName")): m["ebs"] for m in blocks(mappings) if m.get("ebs") is not None}
    else:
        disks = {"the root device": {}}
    for device, disk in disks.items():
        if is_off(dig(disk, "encrypted")):
            yield f"It does not encrypt {device or 'a disk'}. Map that device with `encrypted` set to true."


@resource_rule(tokens.SECURITY_GROUP, tokens.SECURITY_GROUP_RULE, tokens.INGRESS_RULE, tokens.NODE_GROUP)
def no_ssh_from_anywhere(node: Node, _: Options) -> Iterator[str]:
    """SSH and RDP are not open to the internet."""
    if node.type == tokens.NODE_GROUP:
        access = node.get("remoteAccess")
        if text(dig(access, "ec2SshKey")) and not dig(access, "sourceSecurityGroupIds"):
            yield "EKS opens SSH to 0.0.0.0/0 for its key. Set remote_access.source_security_group_ids."
        return
    rules = blocks(node.get("ingress")) if node.type == tokens.SECURITY_GROUP else [dict(node.inputs)]
    for rule in (rule for rule in rules if rule.get("type", "ingress") == "ingress"):
        ranges = [cidr for key in _RANGE_KEYS for cidr in listed(rule.get(key))]
        services = " and ".join(name for port, name in _LOGIN_PORTS.items() if _admits(rule, port))
        if services and (everyone := covers_everyone(ranges)):
            yield f"It opens {services} to {everyone}. Admit only a bastion's group or your own range."


def _admits(rule: dict[str, Any], port: int) -> bool:
    protocol = str(rule.get("protocol") or rule.get("ipProtocol")).lower()
    first, last = rule.get("fromPort"), rule.get("toPort")
    if protocol in ("tcp", "6") and isinstance(first, int | float) and isinstance(last, int | float):
        return first <= port <= last
    return protocol in ("-1", "all")


@resource_rule(tokens.NODE_GROUP, level="advisory")
def supported_node_os(node: Node, _: Options) -> Iterator[str]:
    """Managed node groups do not run Amazon Linux 2."""
    if text(node.get("amiType")).startswith("AL2_"):
        yield "EKS stopped publishing Amazon Linux 2 images on 2025-11-26. Move to AL2023 or Bottlerocket."
