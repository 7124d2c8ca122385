"""A whole cluster from one `ClusterSpec`. It only composes the other components."""

from typing import TypeVar

import pulumi_kubernetes
from pulumi import ResourceOptions

from eks_components.components.addons.addon import Addon
from eks_components.components.cluster.aws_auth import AwsAuth
from eks_components.components.cluster.cluster import Cluster
from eks_components.components.cluster.oidc_login import attach_login
from eks_components.components.compute import role_users, windows_entry
from eks_components.components.compute.fargate_profile import FargateProfile
from eks_components.components.compute.managed import ManagedNodeGroup
from eks_components.components.compute.node_group import NodeGroup
from eks_components.components.compute.self_managed import SelfManagedNodeGroup
from eks_components.components.controllers.karpenter import Karpenter
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.kubeconfig import kubernetes_provider
from eks_components.components.core.outputs import Refusal, after, refuse
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.node_role import NodeRole, RoleKind, tags_of
from eks_components.components.iam.workload_identity import WorkloadIdentity
from eks_components.components.platform import overrides
from eks_components.components.platform.addresses import Addresses
from eks_components.components.platform.implied_parts import parts
from eks_components.errors import Problem
from eks_components.render import implied, karpenter, names, user_data
from eks_components.spec import AddonSpec, ClusterSpec, NodeGroupSpec, RoleSpec
from eks_components.spec.addons import EARLY_ADDONS
from eks_components.spec.base import unchecked
from eks_components.spec.iam import RoleChoice

Choice = TypeVar("Choice", bound=RoleChoice)


class Platform(Component):
    kind = "Platform"

    def __init__(self, name: str, spec: ClusterSpec, *, opts: ResourceOptions | None = None) -> None:
        _check_user_data(spec)
        addresses = Addresses(name, spec)
        opts = ResourceOptions.merge(opts, ResourceOptions(transformations=[addresses]))
        super().__init__(name, opts)
        self.spec = spec
        self._kubernetes: pulumi_kubernetes.Provider | None = None
        self._roles: dict[str, NodeRole] = {}
        self._role_owners: dict[str, str] = {}

        self.cluster = Cluster(
            name,
            spec.control_plane(),
            windows=implied.has_windows(spec),
            karpenter=spec.karpenter is not None,
            adopted="eks.Cluster" in spec.imports,
            defer_login=True,
            overridden=overrides.replacing(spec),
            compute_subnets=implied.compute_subnets(spec),
            opts=child_of(self),
        )
        self.ref = ref = self.cluster.ref
        wiring = wiring_of(ref)
        wiring.imported_templates.update(
            f"{name}-{key}" for key in spec.node_groups if f"ec2.LaunchTemplate/{key}" in spec.imports
        )
        addons, profiles, self._pins = parts(self, self.cluster, spec)

        group_roles = {key: self._group_role(key, group) for key, group in spec.node_groups.items()}
        profile_roles = {
            key: self._role(f"fargate_profiles.{key}", f"{key}-fargate", p, "fargate")
            for key, p in profiles.items()
        }
        karpenter_role = (
            self._role("karpenter", "karpenter-nodes", spec.karpenter, "linux") if spec.karpenter else None
        )
        role_users.guard_platform(
            name,
            spec,
            ref,
            groups=group_roles,
            profiles=profile_roles,
            karpenter=karpenter_role,
            opts=child_of(self, depends_on=[self.cluster.identity]),  # Nothing changes before its verdict.
        )
        self.aws_auth = auth = self._aws_auth()
        self._admit_nodes(group_roles)

        self.addons = self._addons({k: v for k, v in addons.items() if k in EARLY_ADDONS})
        self.node_groups = self._node_groups(group_roles)
        self.fargate_profiles = {
            key: FargateProfile(
                f"{name}-{key}",
                ref,
                _less_role(profile),
                role=profile_roles[key],
                aws_auth=auth,
                opts=child_of(self),
            )
            for key, profile in profiles.items()
        }
        self.karpenter = spec.karpenter and Karpenter(
            f"{name}-karpenter",
            ref,
            _less_role(spec.karpenter),
            role=karpenter_role,
            aws_auth=auth,
            placement=karpenter.group_values(spec),
            opts=child_of(self),
        )
        self.workload_identities = {
            key: WorkloadIdentity(f"{name}-{key}", ref, identity, opts=child_of(self))
            for key, identity in spec.workload_identities.items()
        }
        self.addons |= self._addons({k: v for k, v in addons.items() if k not in EARLY_ADDONS})
        attach_login(self.cluster.site, ref, wiring.at(Stage.EARLY_ADDONS, Stage.COMPUTE, Stage.LATE_ADDONS))
        addresses.finish(self)

        self.name, self.endpoint = ref.name, ref.endpoint
        self.kubeconfig = after(self.cluster.kubeconfig, wiring.before(Stage.WORKLOADS))
        self.register_outputs({"name": self.name, "endpoint": self.endpoint})

    def kubernetes_provider(self) -> pulumi_kubernetes.Provider:
        """A provider whose resources wait for access, nodes and add-ons. Made on first call."""
        if self._kubernetes is None:
            # Also the identities that were attached to `ref` since.
            opts = child_of(self, depends_on=wiring_of(self.ref).at(Stage.IDENTITIES))
            self._kubernetes = kubernetes_provider(self.logical_name, self.ref, self.kubeconfig, opts)
        return self._kubernetes

    def _group_role(self, key: str, group: NodeGroupSpec) -> NodeRole:
        """Another OS family or kind gets another role: its access entry has another type or owner."""
        windows = group.os == "windows"
        suffix = ("" if group.kind == "managed" else "self-") + ("windows" if windows else "node")
        return self._role(f"node_groups.{key}", f"{key}-{suffix}", group, "windows" if windows else "linux")

    def _admit_nodes(self, roles: dict[str, NodeRole]) -> None:
        """Before any group, so that a managed one with the same role waits for the entry."""
        groups = self.spec.node_groups
        for key, group in groups.items():
            windows_entry.admit(roles[key], self.ref, group)
            if group.kind == "self_managed":
                roles[key].access_entry(self.ref)

    def _role(self, owner: str, key: str, choice: RoleChoice, kind: RoleKind) -> NodeRole:
        """A role with a known ARN or name is keyed by it, so its groups share it, and its row or entry."""
        arn = choice.role_arn
        if isinstance(arn, str):
            key, owner = names.arn_key(arn), arn
        elif choice.role.name:
            key, owner = f"role-{choice.role.name}", f"the role {choice.role.name}"
        if (other := self._role_owners.setdefault(key, owner)) != owner:
            refuse(
                owner,
                f"it and {other} would both get the role {self.logical_name}-{key}, with the policies of "
                "only one. Change either key. If both are deployed, give this one that role's ARN as "
                "`role_arn`.",
            )
        if key not in self._roles:
            users = [
                *self.spec.node_groups.values(),
                *self.spec.fargate_profiles.values(),
                self.spec.karpenter,
            ]
            self._roles[key] = NodeRole(
                f"{self.logical_name}-{key}",
                self.ref,
                choice.role,
                kind=kind,
                arn=arn,
                tags=tags_of(choice, users),
                opts=child_of(
                    self, depends_on=[self.cluster.identity]
                ),  # Nothing changes before its verdict.
            )
        return self._roles[key]

    def _aws_auth(self) -> AwsAuth | None:
        if self.spec.auth_mode == "API":
            return None
        roles = list(self._roles.values())
        return AwsAuth(
            f"{self.logical_name}-aws-auth",
            self.cluster,
            self.spec.aws_auth,
            node_roles=roles,
            opts=child_of(self),
        )

    def _addons(self, specs: dict[str, AddonSpec]) -> dict[str, Addon]:
        return {
            addon: Addon(
                f"{self.logical_name}-{addon}",
                self.ref,
                addon,
                spec,
                pinned=self._pins.get(addon),
                opts=child_of(self),
            )
            for addon, spec in specs.items()
        }

    def _node_groups(self, roles: dict[str, NodeRole]) -> dict[str, NodeGroup]:
        groups: dict[str, NodeGroup] = {}
        for key in implied.group_order(self.spec):
            spec = self.spec.node_groups[key]
            kind = ManagedNodeGroup if spec.kind == "managed" else SelfManagedNodeGroup
            groups[key] = kind(
                f"{self.logical_name}-{key}",
                self.ref,
                unchecked(_less_role(spec), after=[]),
                role=roles[key],
                aws_auth=self.aws_auth,
                opts=child_of(
                    self,
                    depends_on=[self.cluster.identity, *(groups[other].resource for other in spec.after)],
                ),
            )
        return groups


def _less_role(spec: Choice) -> Choice:
    """The rest of the settings, once a NodeRole has been made from those of the role."""
    return unchecked(spec, role_arn=None, role=RoleSpec())


def _check_user_data(spec: ClusterSpec) -> None:
    """Each group checks this too, but only after the cluster has been registered."""
    problems = [
        Problem(("node_groups", key, *problem.path), problem.message)
        for key, group in spec.node_groups.items()
        for problem in user_data.problems(group)
    ]
    if problems:
        raise Refusal(problems)
