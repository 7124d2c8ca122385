"""The sections for node groups, Fargate profiles and Karpenter, which may share roles."""

from collections import Counter

from eks_components.adopt.draft import Tree, compact, free_key, unless
from eks_components.adopt.terraform.access import NodeRole, find_aws_auth
from eks_components.adopt.terraform.discovery import Group
from eks_components.adopt.terraform.groups import group_settings, instance_profile_settings, os_of
from eks_components.adopt.terraform.karpenter import Karpenter, karpenter_settings
from eks_components.adopt.terraform.roles import node_role
from eks_components.adopt.terraform.security_groups import with_own_security_group
from eks_components.adopt.terraform.takeover import Takeover


class Compute:
    """`subnet_ids` and `shared_group_id` are what the spec gives to all compute that names no other."""

    def __init__(
        self,
        takeover: Takeover,
        groups: list[Group],
        karpenter: Karpenter | None,
        subnet_ids: list[str],
        shared_group_id: str | None,
    ) -> None:
        self._takeover, self._groups, self._karpenter = takeover, groups, karpenter
        self._subnet_ids, self._shared_group_id = subnet_ids, shared_group_id
        self._fargate = takeover.children("aws_eks_fargate_profile")
        self._role_uses = Counter(group.role_arn for group in groups)
        self._role_uses.update(profile.required("pod_execution_role_arn") for profile in self._fargate)
        self._role_uses.update([karpenter.node_role_arn] if karpenter else [])
        self.aws_auth = find_aws_auth(takeover, self._role_uses)
        self._instance_profile_uses = Counter(group.profile for group in groups)
        self.roles: dict[str, NodeRole] = {}  # By ARN. `settings` fills it.

    def settings(self) -> Tree:
        groups = {group.key: self._group(group) for group in self._groups}
        return compact(
            node_group_defaults=_shared_role(groups),
            node_groups=groups,
            fargate_profiles=self._fargate_profiles(taken=set(groups)),
            karpenter=self._karpenter and self._karpenter_settings(self._karpenter),
        )

    def _karpenter_settings(self, found: Karpenter) -> Tree:
        role = self._role(found.node_role_arn, "karpenter", "nodes", by_eks=False)
        return karpenter_settings(self._takeover, found, role)

    def _group(self, group: Group) -> Tree:
        kind = "windows" if os_of(self._takeover, group) == "windows" else "node"
        settings = group_settings(self._takeover, group, self._subnet_ids, self._shared_group_id)
        settings = with_own_security_group(self._takeover, group, self._groups, settings)
        suffix = kind if group.managed else f"self-{kind}"
        role = self._role(group.role_arn, group.key, suffix, by_eks=group.managed)
        shared = self._instance_profile_uses[group.profile] > 1
        return settings | role | instance_profile_settings(self._takeover, group, role, shared=shared)

    def _fargate_profiles(self, taken: set[str]) -> Tree:
        takeover, profiles = self._takeover, {}
        for profile in self._fargate:
            name, key = profile.required("fargate_profile_name"), free_key(profile.key, taken)
            taken.add(key)
            takeover.claim(f"eks.FargateProfile/{key}", profile, f"{takeover.name}:{name}")
            profiles[key] = compact(
                name=name,
                selectors=[
                    compact(namespace=selector.text("namespace"), labels=selector.mapping("labels"))
                    for selector in profile.blocks("selector")
                ],
                subnet_ids=unless(sorted(profile.texts("subnet_ids")), self._subnet_ids),
                tags=takeover.own_tags(profile.tags),
                **self._role(profile.required("pod_execution_role_arn"), key, "fargate", by_eks=True),
            )
        return profiles

    def _role(self, arn: str, key: str, kind: str, *, by_eks: bool) -> Tree:
        # A role that someone else lists in aws-auth must keep its name.
        mapped_by_name = not (by_eks or self.aws_auth or self._takeover.has_entry(arn))
        exact = self._role_uses[arn] > 1 or mapped_by_name
        settings, role_key = node_role(self._takeover, arn, key, kind, exact=exact)
        role = self.roles.setdefault(arn, NodeRole(role_key))
        role.by_eks |= by_eks
        role.by_us |= not by_eks
        return settings


def _shared_role(groups: Tree) -> Tree:
    """Move a role that every group has to `node_group_defaults`, so that it is written once."""
    roles = [group.get("role") for group in groups.values()]
    if len(roles) < 2 or not roles[0] or roles.count(roles[0]) < len(roles):
        return {}
    for group in groups.values():
        del group["role"]
    return {"role": roles[0]}
