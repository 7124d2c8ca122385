"""The role of nodes. It is apart from the group so that aws-auth can list it before the group exists."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal, get_args

from pulumi import Input, Output, Resource, ResourceOptions

from eks_components.components.core.arguments import ClusterLike, Dict, expect, expect_one_of, ref_of, spec_of
from eks_components.components.core.ref import ClusterRef, Defaults, wiring_of
from eks_components.components.iam.access_entry import AccessEntry
from eks_components.components.iam.role import Purpose, Role
from eks_components.render import iam, names
from eks_components.spec import AccessEntrySpec, RoleSpec
from eks_components.spec.access import ENTRY_TYPES
from eks_components.spec.iam import RoleChoice

RoleKind = Literal["linux", "windows", "fargate"]
Tags = Mapping[str, Input[str]]


class NodeRole(Role):
    """A role for Linux nodes, Windows nodes or Fargate pods. With `arn`, one that you already have.

    Given `cluster`, it takes that cluster's tags, permissions boundary and IP family. `tags` are those of the
    group that it is made for, and also go on its access entry.
    """

    kind = "NodeRole"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike | None = None,
        spec: RoleSpec | Dict | None = None,
        *,
        kind: RoleKind = "linux",
        arn: Input[str] | None = None,
        tags: Tags | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = None if cluster is None else ref_of(name, cluster), spec_of(name, RoleSpec, spec)
        expect_one_of(name, "kind", kind, get_args(RoleKind))
        expect(name, "tags", tags, Mapping)
        spec_of(name, RoleChoice, {"role_arn": arn})
        defaults, lookups = (cluster.defaults, wiring_of(cluster).lookups) if cluster else (Defaults(), None)
        self._tags = tags or {}
        defaults = _with_tags(defaults, _less(self._tags, spec.tags))
        self.node_kind = kind
        purpose = partial(_purpose, kind, cluster.ip_family if cluster else "ipv4")
        super().__init__(name, spec, purpose, arn=arn, defaults=defaults, opts=opts, lookups=lookups)

    def access_entry(self, cluster: ClusterRef, tags: Tags | None = None) -> Resource | None:
        """The role's one entry in `cluster`, for nodes that EKS does not launch itself.

        It belongs to the cluster, so it stays when one of the groups that share it is removed.
        """
        wiring = wiring_of(cluster)
        wanted = cluster.auth_mode != "CONFIG_MAP" and self.key not in wiring.without_entry
        if wanted and self.key not in wiring.entries:
            provider = self.lookups.provider
            wiring.entries[self.key] = AccessEntry(
                self.entry_name(cluster),
                replace(cluster, defaults=_with_tags(cluster.defaults, {**self._tags, **(tags or {})})),
                AccessEntrySpec(
                    principal=self.key if self._keyed_by_arn else self.arn, type=ENTRY_TYPES[self.node_kind]
                ),
                opts=ResourceOptions(parent=wiring.owner, providers=[provider] if provider else None),
            )
        return wiring.entries.get(self.key)

    def entry_name(self, cluster: ClusterRef) -> str:
        """The logical name of that entry."""
        return f"{wiring_of(cluster).name}-{names.arn_key(self.key)}" if self._keyed_by_arn else self.key

    @property
    def _keyed_by_arn(self) -> bool:
        return self.key.startswith("arn:")


def _purpose(kind: RoleKind, ip_family: str, place: Output[iam.Place]) -> Purpose:
    if kind == "fargate":
        return Purpose(place.apply(iam.fargate_trust), iam.FARGATE_POLICIES)
    trust = place.apply(iam.node_trust)
    if ip_family == "ipv6":
        return Purpose(trust, iam.NODE_POLICIES, {"cni": place.apply(iam.ipv6_cni_policy)})
    return Purpose(trust, (*iam.NODE_POLICIES, iam.IPV4_CNI_POLICY))


def tags_of(user: RoleChoice, others: Iterable[RoleChoice | None] = ()) -> Tags:
    """The tags of a group or profile for its role. A role that is shared has those that all agree on."""

    def own(each: RoleChoice) -> Tags:
        return {**getattr(each, "tags", {}), **getattr(each, "resource_tags", {})}

    def named(each: RoleChoice) -> object:
        return each.role.name if each.role_arn is None else each.role_arn

    sharing = [
        own(each) for each in others if each and named(user) is not None and named(each) == named(user)
    ]
    return {key: value for key, value in own(user).items() if all(tags.get(key) == value for tags in sharing)}


def _with_tags(defaults: Defaults, tags: Tags) -> Defaults:
    inherited = _less(defaults.resource_tags, tags)
    return replace(defaults, tags=_less(defaults.tags, tags), resource_tags={**inherited, **tags})


def _less(tags: Tags, winners: Tags) -> Tags:
    """Without the keys of `winners`, which IAM compares without case."""
    taken = {key.lower() for key in winners}
    return {key: value for key, value in tags.items() if key.lower() not in taken}
