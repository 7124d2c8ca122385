"""A whole cluster from one `ClusterSpec`. It only composes the other components."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import pulumi_kubernetes
from pulumi import Output, Resource, ResourceOptions

from eks_components.components.addons.addon import Addon, add_agent
from eks_components.components.cluster.aws_auth import AwsAuth
from eks_components.components.cluster.cluster import Cluster
from eks_components.components.cluster.entries import entries
from eks_components.components.cluster.oidc_login import attach_login
from eks_components.components.compute import draining, role_users, windows_entry
from eks_components.components.compute.fargate_profile import FargateProfile
from eks_components.components.compute.managed import ManagedNodeGroup
from eks_components.components.compute.node_group import NodeGroup
from eks_components.components.compute.self_managed import SelfManagedNodeGroup
from eks_components.components.controllers.karpenter import Karpenter
from eks_components.components.core.arguments import Dict
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.kubeconfig import kubernetes_provider
from eks_components.components.core.outputs import after, refuse
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import NodeRows, Stage
from eks_components.components.iam.access_entry import AccessEntry
from eks_components.components.iam.node_role import NodeRole
from eks_components.components.iam.workload_identity import WorkloadIdentity
from eks_components.components.platform import overrides, rule_ids, specs
from eks_components.components.platform.addresses import Addresses
from eks_components.components.platform.implied_parts import parts
from eks_components.components.platform.node_roles import NodeRoles
from eks_components.components.platform.readiness import Readiness
from eks_components.render import implied, karpenter
from eks_components.spec import (
    AccessEntrySpec,
    AddonSpec,
    ClusterSpec,
    FargateProfileSpec,
    NodeGroupSpec,
    RoleSpec,
    WorkloadIdentitySpec,
    homes,
)
from eks_components.spec.addons import EARLY_ADDONS, POD_IDENTITY_AGENT
from eks_components.spec.base import unchecked
from eks_components.spec.iam import RoleChoice

Choice = TypeVar("Choice", bound=RoleChoice)


class Platform(Component):
    """A cluster with its compute, add-ons and identities.

    An `add_` method gives a part the checks, defaults and names that it would have in the spec.
    """

    kind = "Platform"

    def __init__(self, name: str, spec: ClusterSpec | Dict, *, opts: ResourceOptions | None = None) -> None:
        self.spec = spec = specs.accepted(name, spec)
        self._addresses = Addresses(name, spec)
        super().__init__(
            name, ResourceOptions.merge(opts, ResourceOptions(transformations=[self._addresses]))
        )
        self._kubernetes: pulumi_kubernetes.Provider | None = None
        self.addons: dict[str, Addon] = {}
        self.node_groups: dict[str, NodeGroup] = {}
        self.fargate_profiles: dict[str, FargateProfile] = {}
        self.workload_identities: dict[str, WorkloadIdentity] = {}

        self._addresses.found_ids = rule_ids.find(spec, self.lookups)
        self._readiness = Readiness(self, spec)
        self.cluster = cluster = Cluster(
            name,
            spec.control_plane(),
            windows=implied.has_windows(spec),
            karpenter=spec.karpenter is not None,
            adopted="eks.Cluster" in spec.imports,
            defer_login=True,
            overridden=overrides.replacing(spec),
            compute_subnets=implied.compute_subnets(spec),
            omits=self._addresses.omits,
            leaves_aws_auth=not spec.aws_auth.enabled,
            opts=child_of(self),
        )
        self.ref, self._wiring = cluster.ref, wiring_of(cluster.ref)
        self._wiring.platform = self
        self._wiring.other_nodes |= spec.other_nodes
        self._wiring.imported_templates.update(
            f"{name}-{key}" for key in spec.node_groups if f"ec2.LaunchTemplate/{key}" in spec.imports
        )
        self._parts()
        busy = self._wiring.at(Stage.EARLY_ADDONS, Stage.COMPUTE, Stage.LATE_ADDONS)
        self._wiring.add(Stage.CONTROL_PLANE, *attach_login(cluster.site, self.ref, busy))
        self._addresses.finish(self)

        self.name, self.arn, self.endpoint = cluster.name, cluster.arn, cluster.endpoint
        self.version, self.vpc_id, self.oidc_issuer = cluster.version, cluster.vpc_id, cluster.oidc_issuer
        self.cluster_security_group_id = cluster.cluster_security_group_id
        self.control_plane_security_group_id = cluster.control_plane_security_group_id
        self.node_security_group_id = cluster.node_security_group_id
        self.register_outputs({"name": self.name, "endpoint": self.endpoint})

    @property
    def kubeconfig(self) -> Output[str]:
        """What uses it waits for access, and for all the nodes, add-ons and controllers declared so far."""
        return after(self.cluster.kubeconfig, self._wiring.before(Stage.WORKLOADS))

    def kubernetes_provider(self) -> pulumi_kubernetes.Provider:
        """A provider whose resources wait as for `kubeconfig`. Made on first call, so add parts before."""
        if self._kubernetes is None:
            self._kubernetes = kubernetes_provider(
                self.logical_name, self.ref, self.kubeconfig, child_of(self)
            )
        return self._kubernetes

    def add_node_group(self, key: str, spec: NodeGroupSpec | Dict | None = None) -> NodeGroup:
        """One more of `node_groups`. It takes `node_group_defaults` too."""
        self.spec = specs.grown(self.spec, "node_groups", key, NodeGroupSpec, spec)
        with self._adding("node_groups", key):
            return self._node_group(key, self._roles.of_group(key, self.spec.node_groups[key]))

    def add_fargate_profile(self, key: str, spec: FargateProfileSpec | Dict) -> FargateProfile:
        """One more of `fargate_profiles`."""
        self.spec = specs.grown(self.spec, "fargate_profiles", key, FargateProfileSpec, spec)
        if key in self.fargate_profiles:
            refuse(f"fargate_profiles.{key}", "the profile made for CoreDNS has this key. Choose another.")
        with self._adding("fargate_profiles", key):
            profile = self.spec.fargate_profiles[key]
            return self._fargate_profile(key, profile, self._roles.of_profile(key, profile))

    def add_addon(self, addon: str, spec: AddonSpec | Dict | None = None) -> Addon:
        """One more of `addons`. Add it after the compute that is to run it."""
        self.spec = specs.grown(self.spec, "addons", addon, AddonSpec, spec)
        settings = implied.addons(self.spec).get(addon, self.spec.addons[addon])
        with self._adding("addons", addon):
            for key, profile in implied.fargate_profiles(self.spec).items() if addon == "coredns" else ():
                if key not in self.fargate_profiles:
                    self._fargate_profile(key, profile, self._roles.of_profile(key, profile))
            if settings.identity and settings.identity.mode == "pod_identity":
                self._agent()
            return self._addon(addon, settings)

    def add_workload_identity(self, key: str, spec: WorkloadIdentitySpec | Dict) -> WorkloadIdentity:
        """One more of `workload_identities`, with the pod identity agent if it is the first to need that."""
        self.spec = specs.grown(self.spec, "workload_identities", key, WorkloadIdentitySpec, spec)
        with self._adding("workload_identities", key):
            if self.spec.workload_identities[key].mode == "pod_identity":
                self._agent()
            return self._workload_identity(key)

    def add_access_entry(self, key: str, spec: AccessEntrySpec | Dict) -> AccessEntry:
        """One more of `access_entries`."""
        cluster, before = self.cluster, self.spec
        self.spec = specs.grown(before, "access_entries", key, AccessEntrySpec, spec)
        old, new = (entries(each, cluster.record, cluster.lookups) for each in (before, self.spec))
        if new.keys() == old.keys():
            refuse(
                f"access_entries.{key}",
                "its principal has an access entry already, and EKS allows one. Put this one in the spec.",
            )
        (own_key,) = new.keys() - old.keys()
        return AccessEntry(f"{self.logical_name}-{own_key}", self.ref, new[own_key], opts=child_of(cluster))

    @contextmanager
    def _adding(self, section: str, key: str) -> Iterator[None]:
        if self._kubernetes is not None:
            fix = "Move this call above the first call of `kubernetes_provider()`."
            if section == "workload_identities":
                fix += " Or declare a WorkloadIdentity, and give the workload that one's `service_account`."
            refuse(f"{section}.{key}", f"the Kubernetes provider is made, and would not wait for it. {fix}")
        name = f"{self.logical_name}-{section}.{key}"
        with self._reopened(name):
            yield
            self._addresses.guard_overrides(self, name)

    def _parts(self) -> None:
        """All that the spec has beside the control plane, in the order in which it is built."""
        name, spec, ref = self.logical_name, self.spec, self.ref
        addons, profiles, self._pins = parts(self, self.cluster, implied.with_drivers(spec))
        self._roles = roles = NodeRoles(name, ref, spec, self._after_verdict())
        groups = {key: roles.of_group(key, group) for key, group in spec.node_groups.items()}
        fargate = {key: roles.of_profile(key, profile) for key, profile in profiles.items()}
        nodes = roles.of_karpenter(spec.karpenter) if spec.karpenter else None
        role_users.guard_platform(
            name, spec, ref, groups=groups, profiles=fargate, karpenter=nodes, opts=self._after_verdict()
        )
        roles.leave_out_entries()
        self.aws_auth = self._aws_auth()
        self._admit_nodes(groups)

        for addon in (addon for addon in addons if addon in EARLY_ADDONS):
            self._addon(addon, addons[addon])
        self._node_groups(groups)
        for key, profile in profiles.items():
            self._fargate_profile(key, profile, fargate[key])
        self._on_compute({key: addon for key, addon in addons.items() if key not in EARLY_ADDONS}, nodes)

    def _on_compute(self, addons: dict[str, AddonSpec], karpenter_nodes: NodeRole | None) -> None:
        """Each of these waits for those before it that it needs."""
        spec, ref, ready = self.spec, self.ref, self._readiness
        by_karpenter = homes.installs_karpenter(spec)
        self.node_pools = {} if by_karpenter else ready.node_pools(ref)
        if dns := addons.pop("coredns", None):
            self._addon("coredns", dns)
        self.karpenter = spec.karpenter and Karpenter(
            f"{self.logical_name}-karpenter",
            ref,
            _less_role(spec.karpenter),
            role=karpenter_nodes,
            placement=karpenter.group_values(spec),
            version=ready.versions.get("karpenter"),
            opts=child_of(self),
        )
        if by_karpenter:
            self.node_pools = ready.node_pools(ref)
        for key in sorted(spec.workload_identities, key=lambda k: bool(spec.workload_identities[k].role_of)):
            self._workload_identity(key)
        for addon, settings in addons.items():
            self._addon(addon, settings)
        self.addons |= ready.addons(ref)
        self.cluster_autoscaler = ready.cluster_autoscaler(ref)
        self.load_balancer_controller = ready.load_balancer_controller(ref)
        self.storage, self.teams = ready.storage(ref), ready.teams(ref)
        self.capabilities = ready.capabilities(ref)
        self.charts = ready.charts(ref)

    def _after_verdict(self, *others: Resource) -> ResourceOptions:
        """Nothing changes until the cluster's `Identity` guard has accepted the settings."""
        return child_of(self, [self.cluster.identity, *others])

    def _aws_auth(self) -> AwsAuth | None:
        if self.spec.auth_mode == "API":
            return None
        name, roles = f"{self.logical_name}-aws-auth", list(self._roles.by_key.values())
        if not self.spec.aws_auth.enabled:
            if self.spec.auth_mode == "CONFIG_MAP":  # EKS or the user writes these rows.
                self._wiring.node_rows = NodeRows(None, [r.arn for r in roles], {r.key for r in roles})
            return None
        return AwsAuth(name, self.cluster, self.spec.aws_auth, node_roles=roles, opts=child_of(self))

    def _admit_nodes(self, roles: dict[str, NodeRole]) -> None:
        """Before any group, so that a managed one with the same role waits for the entry."""
        for key, group in self.spec.node_groups.items():
            windows_entry.admit(roles[key], self.ref, group)
            if group.kind == "self_managed":
                roles[key].access_entry(self.ref)

    def _agent(self) -> None:
        if POD_IDENTITY_AGENT in implied.addons(self.spec) and POD_IDENTITY_AGENT not in self._wiring.addons:
            self.addons[POD_IDENTITY_AGENT] = add_agent(self.ref)

    def _addon(self, addon: str, spec: AddonSpec) -> Addon:
        name, pinned = f"{self.logical_name}-{addon}", self._pins.get(addon)
        self.addons[addon] = Addon(name, self.ref, addon, spec, pinned=pinned, opts=child_of(self))
        return self.addons[addon]

    def _node_groups(self, roles: dict[str, NodeRole]) -> None:
        """Those of the spec share one drain, so that no pod moves to a node that goes too."""
        spec, named = self.spec, {f"{self.logical_name}-{k}": g for k, g in self.spec.node_groups.items()}
        self._wiring.drained_together.update(named)
        self._wiring.drain_fallback = specs.drain_fallback(spec)
        self._drain_check = draining.check(self, self.ref, named)
        members = [self._node_group(key, roles[key]).member for key in implied.group_order(spec)]
        draining.follow(self, self.ref, members, of_spec=True, may_have_dropped=self.cluster.live is not None)

    def _node_group(self, key: str, role: NodeRole) -> NodeGroup:
        name, spec = f"{self.logical_name}-{key}", implied.node_group(self.spec, key)
        kind = ManagedNodeGroup if spec.kind == "managed" else SelfManagedNodeGroup
        own = unchecked(_less_role(spec), after=[])
        # An update that could not drain what it removes makes no group.
        opts = self._after_verdict(self._drain_check, *(self.node_groups[k].resource for k in spec.after))
        self.node_groups[key] = kind(name, self.ref, own, role=role, opts=opts)
        return self.node_groups[key]

    def _fargate_profile(self, key: str, spec: FargateProfileSpec, role: NodeRole) -> FargateProfile:
        name = f"{self.logical_name}-{key}"
        profile = FargateProfile(name, self.ref, _less_role(spec), role=role, opts=child_of(self))
        self.fargate_profiles[key] = profile
        return profile

    def _workload_identity(self, key: str) -> WorkloadIdentity:
        name, spec = f"{self.logical_name}-{key}", self.spec.workload_identities[key]
        if spec.role_of:
            role = self.workload_identities[spec.role_of].role
            spec = unchecked(spec, role_of=None, role_arn=after(role.arn, [role]))  # Pods need its policies.
        self.workload_identities[key] = WorkloadIdentity(name, self.ref, spec, opts=child_of(self))
        return self.workload_identities[key]


def _less_role(spec: Choice) -> Choice:
    """The rest of the settings, once a NodeRole has been made from those of the role."""
    return unchecked(spec, role_arn=None, role=RoleSpec())
