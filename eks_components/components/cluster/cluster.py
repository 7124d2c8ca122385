"""The control plane, with what must exist before it and who may use it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pulumi_aws as aws
import pulumi_kubernetes
from pulumi import Input, Output, Resource, ResourceOptions

from eks_components.components.cluster import live, roles
from eks_components.components.cluster.access import Access
from eks_components.components.cluster.applied import applied
from eks_components.components.cluster.arguments import feature_args, vpc_config
from eks_components.components.cluster.checks import check_arguments
from eks_components.components.cluster.identity import identify
from eks_components.components.cluster.leftovers import sweep
from eks_components.components.cluster.log_group import log_group
from eks_components.components.cluster.oidc_login import attach_login
from eks_components.components.cluster.security import ClusterSecurity
from eks_components.components.cluster.site import Site
from eks_components.components.core import kubeconfig, plain_mocks
from eks_components.components.core.arguments import Dict, expect, spec_of
from eks_components.components.core.base import Component, child_of, timeouts
from eks_components.components.core.outputs import gated
from eks_components.components.core.ref import ClusterRef, Defaults, wiring_of
from eks_components.components.core.wiring import Omits, Stage, Wiring, omits_nothing
from eks_components.components.iam.access_entry import AccessEntry
from eks_components.components.iam.node_role import NodeRole
from eks_components.components.network.discovery import tag_subnets
from eks_components.components.network.endpoint_access import admitted_cidrs
from eks_components.components.network.vpc import Network
from eks_components.render.karpenter import DISCOVERY_TAG
from eks_components.spec import ControlPlaneSpec
from eks_components.spec.base import unchecked

if TYPE_CHECKING:
    import pulumi_eks

_CREATE_ONLY_FLAGS = ["bootstrapSelfManagedAddons", "accessConfig.bootstrapClusterCreatorAdminPermissions"]


class Cluster(Component):
    """An EKS cluster with no compute and no add-ons. Those are components of their own, which take it.

    It runs in `network` if given, else in the VPC that `spec.network` names or describes.
    `windows` and `karpenter` prepare it for those; `adopted` says that it is being imported.
    With `defer_login`, the caller attaches `oidc_login` after its compute.
    `compute_subnets` are those that will have nodes, by setting; None stands for the cluster's own.
    `overridden` has the overrides that would replace what it rests on, and `omits` says what it does without.
    With `leaves_aws_auth` nothing writes that ConfigMap, so no deploy waits long for a route to the endpoint.
    """

    kind = "Cluster"

    def __init__(
        self,
        name: str,
        spec: ControlPlaneSpec | Dict,
        *,
        network: Network | None = None,
        windows: bool = False,
        karpenter: bool = False,
        adopted: bool = False,
        defer_login: bool = False,
        compute_subnets: Mapping[str, Any] | None = None,
        overridden: Mapping[str, Any] | None = None,
        omits: Omits = omits_nothing,
        leaves_aws_auth: bool = False,
        opts: ResourceOptions | None = None,
    ) -> None:
        spec = spec_of(name, ControlPlaneSpec, spec)
        expect(name, "network", network, Network)
        check_arguments(spec, network)
        super().__init__(name, opts)
        self.spec, self._omits = spec, omits
        # Or a destroy would delete the nodes, and only then meet a refusal.
        self.watch.protect = self.lookups.protected = spec.protect or spec.deletion_protection
        self._kubernetes: pulumi_kubernetes.Provider | None = None
        self.identity, self.record = identify(self, spec, network, adopted, overridden or {})
        self._gate = self.identity  # Nothing changes until it has accepted the settings.
        self.live = live.read(self, spec, self.record)
        pods = network.spec if network else spec.network
        self.defaults = Defaults(
            tags=spec.tags,
            resource_tags=spec.resource_tags,
            permissions_boundary=spec.permissions_boundary,
            prefix_delegation=spec.prefix_delegation,
            custom_networking=bool(pods.pod_cidr) or pods.pod_subnet_ids is not None,
            discoverable=karpenter and network is None,
        )
        self.site = site = Site(self, spec, self.identity, self.record, self.live, self.defaults)
        self.access = Access(site, needs_route=spec.auth_mode != "API" and not leaves_aws_auth)
        self._tags = self.defaults.all_tags()
        discovery = {DISCOVERY_TAG: self.record.name} if self.defaults.discoverable else {}

        self.network = network or self._network(discovery)
        vpc_id = self.network.vpc_id if self.network else Output.from_input(spec.network.vpc_id or "")
        key = self._key()
        self.key_arn: Input[str] | None = spec.encryption.key_arn if spec.encryption.enabled else None
        if key:
            self.key_arn = live.same_key(self, key, self.record, self.live)
        self.role = roles.cluster_role(site, self.key_arn, windows)
        self.auto_mode_role = roles.auto_mode_role(site)
        self.log_group = log_group(self, spec.logs, self.record, self._tags, self.live is not None)
        security = ClusterSecurity(self, spec, self.record, vpc_id, self._tags, discovery, omits)
        self._admitted = admitted_cidrs(spec, self.network, compute_subnets or {}, self.lookups)
        self.resource = self._control_plane(security, vpc_id)
        if self.live:
            live.same(self.record.name, "the cluster itself", self.resource.id, self.record.name)
        self.oidc_issuer: Output[str] = self.resource.identities[0].oidcs[0].issuer
        self.oidc_provider = self._oidc_provider()

        eks_group_id = self.resource.vpc_config.cluster_security_group_id
        self.ref = ref = self._ref(vpc_id, security, eks_group_id)
        wiring = wiring_of(ref)
        # A refused step stops here, even with no preview.
        wiring.add(Stage.CONTROL_PLANE, applied(self, spec, self.record, self.resource))
        rules = security.finish(ref, eks_group_id, exists=self.live is not None)
        self.access_entries = {
            key: AccessEntry(f"{name}-{key}", ref, entry, opts=child_of(self))
            for key, entry in self.access.entries.items()
        }
        self.hybrid_role = roles.hybrid_role(site, ref)
        self.auto_mode_entry = roles.auto_mode_entry(site, ref, self.auto_mode_role)
        if not defer_login:  # What is attached by hand later cannot be waited for, so it waits.
            wiring.add(Stage.CONTROL_PLANE, *attach_login(site, ref))

        wiring.add(Stage.GROUNDWORK, *rules, *([self.network] if self.network else []))
        # Calls to the cluster need an open port and an entry, in a destroy as in a create.
        access: list[Resource] = [*rules, *(r for e in self.access_entries.values() for r in e.resources)]
        wiring.way_in = access
        self.name, self.arn, self.endpoint = ref.name, self.resource.arn, ref.endpoint
        self.version, self.vpc_id = ref.version, ref.vpc_id
        self.cluster_security_group_id = eks_group_id
        self.control_plane_security_group_id = ref.control_plane_security_group_id
        self.node_security_group_id = ref.security_group_id
        self.kubeconfig = wiring.kubeconfig = self.access.kubeconfig(ref, access)
        self.register_outputs({"name": self.name, "arn": self.arn, "endpoint": self.endpoint})

    def kubernetes_provider(self) -> pulumi_kubernetes.Provider:
        """A provider whose resources wait for the deployer's access, not for nodes. Made on first call."""
        if self._kubernetes is None:
            # A pod gets its credentials as it is made, or never.
            opts = child_of(self, depends_on=wiring_of(self.ref).at(Stage.IDENTITIES))
            self._kubernetes = kubeconfig.kubernetes_provider(
                self.logical_name, self.ref, self.kubeconfig, opts
            )
        return self._kubernetes

    def pulumi_eks_core(self, *node_roles: NodeRole) -> "pulumi_eks.CoreDataArgs":
        """The `cluster` argument for pulumi-eks's node groups that use `node_roles`."""
        from eks_components.components.cluster.pulumi_eks import core_data

        for role in node_roles:
            expect(self.logical_name, "pulumi_eks_core", role, NodeRole)
        return core_data(
            self.site,
            self.ref,
            node_roles,
            cluster=self.resource,
            cluster_role=self.role.resource,
            oidc_provider=self.oidc_provider,
            kubeconfig=self.kubeconfig,
            provider=self.kubernetes_provider,
        )

    def _network(self, discovery: dict[str, str]) -> Network | None:
        spec = self.spec.network
        if spec.vpc_id is None:
            spec = unchecked(spec, private_subnet_tags={**discovery, **spec.private_subnet_tags})
            return Network(
                self.logical_name, spec, ip_family=self.spec.ip_family, tags=self._tags, opts=child_of(self)
            )
        if discovery:
            tag_subnets(self, spec.subnet_ids, self.record.name, self._omits)
        return None

    def _key(self) -> aws.kms.Key | None:
        encryption = self.spec.encryption
        if not encryption.enabled or encryption.key_arn is not None:
            return None
        key = aws.kms.Key(
            self.logical_name,
            description=f"Encrypts the secrets of the EKS cluster {self.record.stem}",
            enable_key_rotation=True,
            deletion_window_in_days=encryption.deletion_window_days,
            tags=self._tags or None,
            opts=child_of(self, protect=self.spec.protect or None),
        )
        plain_mocks.complete(key)
        for alias in encryption.aliases:
            name = f"{self.logical_name}-{alias.removeprefix('alias/')}"
            aws.kms.Alias(name, name=alias, target_key_id=key.id, opts=child_of(self))
        return key

    def _control_plane(self, security: ClusterSecurity, vpc_id: Output[str]) -> aws.eks.Cluster:
        spec, record, auto_role = self.spec, self.record, self.auto_mode_role
        unreplaced = []
        if self.live and self.network:
            unreplaced.append(live.same(record.name, "its VPC", vpc_id, self.live.vpc_config.vpc_id))
        if self.live and self.role.resource:
            unreplaced.append(live.same(record.name, "its role", self.role.arn, self.live.role_arn))
        cluster = aws.eks.Cluster(
            self.logical_name,
            name=record.name,
            version=spec.version,
            force_update_version=spec.force_upgrade or None,
            role_arn=gated(self.role.arn, *unreplaced),
            vpc_config=vpc_config(spec, self._subnet_ids(), security.control_plane_ids, self._admitted),
            access_config={
                "authentication_mode": spec.auth_mode,
                "bootstrap_cluster_creator_admin_permissions": record.creator is not None,
            },
            bootstrap_self_managed_addons=False,
            enabled_cluster_log_types=list(spec.logs.types),
            encryption_config=(
                None
                if self.key_arn is None
                else {"provider": {"key_arn": self.key_arn}, "resources": ["secrets"]}
            ),
            deletion_protection=spec.deletion_protection,
            tags=self._tags or None,
            **feature_args(spec, record, auto_role.arn if auto_role else None),
            opts=child_of(
                self,
                depends_on=[
                    *self.access.guards,  # A change of mode cannot be undone.
                    self.role,  # Or EKS cannot delete its security group, which blocks the VPC.
                    sweep(
                        self.site, self.network, security, vpc_id
                    ),  # What the cluster leaves behind can go only after it.
                    self.log_group,  # Or EKS makes the group itself, with no retention.
                    auto_role,  # Auto Mode's nodes live as long as the cluster.
                    self.network if spec.auto_mode else None,  # They also need its routes.
                ],
                protect=spec.protect or spec.deletion_protection or None,
                delete_before_replace=False,  # The name is explicit, so the provider would delete first.
                ignore_changes=_CREATE_ONLY_FLAGS if record.adopted else None,  # EKS does not report them.
                custom_timeouts=timeouts(spec.timeouts),
            ),
        )
        return plain_mocks.complete(cluster)

    def _subnet_ids(self) -> Any:
        return self.network.private_subnet_ids if self.network else self.spec.network.subnet_ids

    def _oidc_provider(self) -> aws.iam.OpenIdConnectProvider | None:
        if not self.spec.irsa:
            return None
        provider = aws.iam.OpenIdConnectProvider(
            self.logical_name,
            url=self.oidc_issuer,
            client_id_lists=["sts.amazonaws.com"],
            tags=self._tags or None,
            opts=child_of(self),
        )
        return plain_mocks.complete(provider)

    def _ref(self, vpc_id: Output[str], security: ClusterSecurity, eks_group_id: Output[str]) -> ClusterRef:
        spec, eks, network = self.spec, self.resource, self.network
        addresses, ipv6 = eks.kubernetes_network_config, spec.ip_family == "ipv6"
        own_group = security.control_plane
        return ClusterRef(
            name=eks.name,
            version=eks.version,
            endpoint=eks.endpoint,
            certificate_authority=eks.certificate_authority.data,
            service_cidr=addresses.service_ipv6_cidr if ipv6 else addresses.service_ipv4_cidr,
            security_group_id=security.nodes.id if security.nodes else eks_group_id,
            control_plane_security_group_id=own_group.id if own_group else eks_group_id,
            vpc_id=vpc_id,
            subnet_ids=self._subnet_ids(),
            ip_family=spec.ip_family,
            auth_mode=spec.auth_mode,
            generation=spec.generation,
            public_subnet_ids=network.public_subnet_ids if network else None,
            pod_subnet_ids=(network.pod_subnet_ids or None) if network else spec.network.pod_subnet_ids,
            zones=network.zones if network else None,
            oidc_provider_arn=self.oidc_provider.arn if self.oidc_provider else None,
            admitted_cidrs=self._admitted,
            vpc_endpoints=list(network.endpoints) if network and network.spec.nat == "none" else None,
            fargate_security_group_id=None if spec.auto_mode else security.shut_out(eks_group_id),
            auto_mode_pools=list(spec.auto_mode.node_pools) if spec.auto_mode else None,
            defaults=self.defaults,
            _wiring=Wiring(
                name=self.logical_name,
                owner=self,
                lookups=self.lookups,
                login=spec.kubeconfig,
                omits=self._omits,
                add_endpoints=network.add_endpoints if network else None,
                edge_subnets=network.edge_subnets if network else None,
                needs_cni=spec.cni == "vpc-cni",
                guards_skew=not spec.force_upgrade,
                auto_mode=spec.auto_mode is not None,
                other_nodes=bool(spec.auto_mode or spec.hybrid_nodes)
                or any(entry.type != "STANDARD" for entry in spec.access_entries.values()),
            ),
        )
