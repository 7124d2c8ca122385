"""The security groups of a cluster.

By default nodes carry the group that EKS makes, which admits all traffic from its own members.
Every edge points from a rule to the cluster, never back, so none can form a cycle.
"""

from collections.abc import Mapping

import pulumi_aws as aws
from pulumi import CustomResource, Input, Output

from eks_components.components.core.base import Component, overwriting
from eks_components.components.core.outputs import wait
from eks_components.components.core.ref import ClusterRef
from eks_components.components.core.wiring import Omits
from eks_components.components.network.security_group import add_rules, security_group, untagged
from eks_components.render import names
from eks_components.render.names import CLUSTER_TAG
from eks_components.render.transitions import Record
from eks_components.spec import ControlPlaneSpec, RuleSpec

_WEBHOOK_PORTS = (4443, 6443, 8443, 9443, 10251)


class ClusterSecurity:
    def __init__(
        self,
        owner: Component,
        spec: ControlPlaneSpec,
        record: Record,
        vpc_id: Input[str],
        tags: Mapping[str, Input[str]],
        node_tags: Mapping[str, Input[str]],
        omits: Omits,
    ) -> None:
        self._omits = omits
        self._owner, self._spec, self._tags, self._node_tags = owner, spec, untagged(tags), node_tags
        name = owner.logical_name
        self.control_plane: aws.ec2.SecurityGroup | None = None
        self.nodes: aws.ec2.SecurityGroup | None = None
        if spec.security_group:
            self.control_plane = security_group(
                owner,
                f"{name}-control-plane",
                spec.security_group,
                stem=f"{record.stem}-control-plane",
                purpose="EKS control plane",
                vpc_id=vpc_id,
                tags=self._tags,
            )
        if spec.node_security_group:
            self.nodes = security_group(
                owner,
                names.per_generation(f"{name}-nodes", spec.generation),  # Its tag names one cluster.
                spec.node_security_group,
                stem=f"{record.stem}-nodes",
                purpose="EKS nodes",
                vpc_id=vpc_id,
                tags={**self._tags, **node_tags, f"{CLUSTER_TAG}{record.name}": "owned"},
            )
        self.control_plane_ids = [
            *([self.control_plane.id] if self.control_plane else []),
            *spec.security_group_ids,
        ]

    def finish(self, ref: ClusterRef, eks_group_id: Output[str], *, exists: bool) -> list[CustomResource]:
        """Add the rules and tags, now that EKS's own group is known. Returns the rules."""
        owner, spec, name = self._owner, self._spec, self._owner.logical_name
        peers = {"nodes": ref.security_group_id, "control_plane": ref.control_plane_security_group_id}
        own = spec.security_group.rules if spec.security_group else {}
        stem = f"{name}-control-plane" if self.control_plane else ref.per_generation(f"{name}-eks")
        api = {
            key: RuleSpec(port=443, cidr=cidr)
            for key, cidr in self._api_callers().items()
            if cidr in spec.endpoint.private_cidrs
            or not self._omits("vpc.SecurityGroupIngressRule", f"{stem}-{key}")
        }
        if self.control_plane:
            rules = add_rules(owner, stem, self.control_plane.id, api | own, peers)
        else:
            rules = add_rules(owner, stem, eks_group_id, api)
        if self.nodes and spec.node_security_group:
            defaults = spec.node_security_group.default_rules
            node_rules = (self._node_rules(eks_group_id) if defaults else {}) | spec.node_security_group.rules
            rules += add_rules(owner, ref.per_generation(f"{name}-nodes"), self.nodes.id, node_rules, peers)
            if spec.auto_mode and self.shut_out(eks_group_id) is not None:  # Its pods carry EKS's group.
                from_eks = {"from-eks": RuleSpec(protocol="all", security_group=eks_group_id)}
                rules += add_rules(owner, ref.per_generation(f"{name}-pods"), self.nodes.id, from_eks)
            if defaults:  # Fargate pods carry EKS's group too, so this is more than the API's port.
                inbound = {"from-nodes": RuleSpec(protocol="all", security_group="nodes")}
                rules += add_rules(owner, ref.per_generation(f"{name}-eks"), eks_group_id, inbound, peers)
        self._tag_eks_group(eks_group_id, exists)
        return rules

    def shut_out(self, eks_group_id: Output[str]) -> Output[str] | None:
        """EKS's group, if the library's rules let the pods that carry it reach nodes on only a few ports."""
        nodes = self._spec.node_security_group
        if not (nodes and nodes.default_rules):
            return None
        for rule in nodes.rules.values():  # EC2 refuses a rule that the user has written already.
            peer = rule.security_group
            if rule.direction == "ingress" and rule.protocol == "all" and isinstance(peer, str):
                by_word = peer == "control_plane" and not self.control_plane
                if by_word or (peer.startswith("sg-") and peer == wait(eks_group_id)):
                    return None
        return eks_group_id

    def _api_callers(self) -> dict[str, str]:
        hybrid = self._spec.hybrid_nodes
        cidrs = [
            *self._spec.endpoint.private_cidrs,
            *((*hybrid.node_cidrs, *hybrid.pod_cidrs) if hybrid else ()),
        ]
        return {f"api-{cidr.replace('/', '-').replace(':', '_')}": cidr for cidr in cidrs}

    def _node_rules(self, eks_group_id: Output[str]) -> dict[str, RuleSpec]:
        def from_eks(port: int, protocol: str = "tcp") -> RuleSpec:
            return RuleSpec(protocol=protocol, port=port, security_group=eks_group_id)

        rules = {
            "self": RuleSpec(protocol="all", security_group="self"),
            "egress": RuleSpec(direction="egress", protocol="all", cidr="0.0.0.0/0"),
            "dns-udp": from_eks(53, "udp"),
            **{f"eks-{port}": from_eks(port) for port in (53, 443, 10250, *_WEBHOOK_PORTS)},
        }
        if self._spec.ip_family == "ipv6":
            rules["egress-ipv6"] = RuleSpec(direction="egress", protocol="all", cidr="::/0")
        return rules

    def _tag_eks_group(self, eks_group_id: Output[str], exists: bool) -> None:
        """EKS does not pass the cluster's tags to the group that it makes. A new cluster has a new one."""
        tags = {**self._tags, **({} if self.nodes else self._node_tags)}
        for key, value in tags.items():
            name = f"{self._owner.logical_name}-eks-{key}"
            if key != "Name" and not self._omits("ec2.Tag", name):
                aws.ec2.Tag(
                    name,
                    resource_id=eks_group_id,
                    key=key,
                    value=value,
                    opts=overwriting(self._owner, in_same_place=exists),
                )
