"""An EKS managed add-on. It takes its place before or after compute by itself."""

import json
from typing import Any, NamedTuple, NoReturn

import pulumi_aws as aws
from pulumi import Input, Output, Resource, ResourceOptions

from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import refuse, refuse_all
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.guards import Pin
from eks_components.components.iam.workload_identity import identity_role
from eks_components.render import addon_roles
from eks_components.render.merge import merged
from eks_components.spec import AddonIdentitySpec, AddonSpec
from eks_components.spec.addon_values import clashes, cni_needs, typed
from eks_components.spec.addons import (
    EARLY_ADDONS,
    ON_EVERY_NODE,
    POD_IDENTITY_AGENT,
    USUAL_ROLES,
    usual_namespace,
)
from eks_components.spec.checks.addons import misplaced

_CANNOT_MOVE = (
    "EKS cannot move an add-on. Undo the edit, or remove the add-on in one update and add it in the next."
)


class Pinned(NamedTuple):
    """What a `Pin` that has moved out of an add-on has kept. Both are empty if there was none."""

    kubernetes: str
    version: str


class Addon(Component):
    """Declare vpc-cni and kube-proxy before compute, and others after. The identity agent may be either."""

    kind = "Addon"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        addon: str,
        spec: AddonSpec | Dict | None = None,
        *,
        pinned: Pinned | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, AddonSpec, spec)
        if not (addon and isinstance(addon, str)):
            refuse(name, "give the add-on's name as plain text after the cluster, such as `coredns`.")
        wiring = wiring_of(cluster)
        _check_place(name, cluster, addon, spec)
        super().__init__(name, opts, wiring.lookups)
        self._cluster, self._addon, self._spec = cluster, addon, spec
        self._check_values(spec.values)
        stage = Stage.EARLY_ADDONS if addon in EARLY_ADDONS else Stage.LATE_ADDONS
        identity = spec.identity or self._usual_identity()
        if identity:
            wiring.pods.add_identity(name, identity, on_every_node=addon in ON_EVERY_NODE)
        self.role = role = identity_role(self, cluster, identity, self._documents()) if identity else None
        by_agent = bool(identity and identity.mode == "pod_identity")
        edges: list[Resource | None] = [
            *wiring.before(stage),
            *(wiring.webhooks if stage is Stage.LATE_ADDONS else ()),  # It may have a Service.
            *self._needs(),
            role,  # Its pods need the policies.
            wiring.addons.get(POD_IDENTITY_AGENT)
            if by_agent
            else None,  # They get their credentials from it.
        ]
        self.resource = aws.eks.Addon(
            name,
            cluster_name=cluster.name,
            addon_name=addon,
            addon_version=self._pinned_version(pinned),
            namespace_config={"namespace": spec.namespace} if spec.namespace else None,
            # Even if empty: the provider keeps the old values when the argument is dropped.
            configuration_values=Output.from_input(self._values()).apply(self._configuration),
            resolve_conflicts_on_create="NONE" if spec.conflicts == "none" else "OVERWRITE",
            resolve_conflicts_on_update=spec.conflicts.upper(),
            preserve=spec.keep,
            service_account_role_arn=role.arn if role and not by_agent else None,
            pod_identity_associations=(
                [{"role_arn": role.arn, "service_account": identity.service_account}]
                if role and identity and by_agent
                else None
            ),
            tags=cluster.defaults.all_tags(spec.tags) or None,
            # Only a new cluster replaces it.
            opts=child_of(self, depends_on=edges, delete_before_replace=False),
        )
        wiring.addons[addon] = self.resource
        wiring.add(stage, self.resource)
        self.version = self.resource.addon_version
        self.register_outputs({"version": self.version})

    def _documents(self) -> dict[str, Any]:
        """For a subclass: inline policies of its identity's role."""
        return {}

    def _needs(self) -> list[Resource]:
        """For a subclass: more that its pods need."""
        return []

    def _usual_identity(self) -> AddonIdentitySpec | None:
        addon, cluster, wiring = self._addon, self._cluster, wiring_of(self._cluster)
        if addon not in USUAL_ROLES or not self._spec.default_role:
            return None
        namespace, account = addon_roles.service_account(addon, self._spec)
        if wiring.pods.has_role(namespace, account) or addon_roles.names_a_role(self._spec.values):
            return None
        on_nodes = addon in ON_EVERY_NODE or not wiring.pods.on_fargate(namespace)
        if not (on_nodes and (wiring.auto_mode or POD_IDENTITY_AGENT in wiring.addons)):
            if cluster.oidc_provider_arn is not None:
                return addon_roles.usual_identity(addon, "irsa", namespace)
            if not (on_nodes and wiring.owner):  # The cluster's own program may have the agent, or not.
                refuse_without_credentials(self.logical_name, addon)
            add_agent(cluster)
        return addon_roles.usual_identity(addon, "pod_identity", namespace)

    def _pinned_version(self, pinned: Pinned | None) -> Output[str]:
        """Remembered, so that a new release changes nothing until the Kubernetes version does."""
        asked, kubernetes = self._spec.version, self._cluster.version
        version: Input[str] | None = asked
        if version is None or asked == "latest":
            version = self.lookups.ask(
                aws.eks.get_addon_version_output,
                addon_name=self._addon,
                kubernetes_version=kubernetes,
                most_recent=asked == "latest",
            ).apply(lambda answer: answer.version)
        if pinned and not asked:
            version = Output.all(kubernetes, version).apply(
                lambda now: pinned.version if now[0] == pinned.kubernetes else now[1]
            )
        name = f"{self.logical_name}-version" if pinned else self.logical_name  # Its own name has moved.
        namespace = self._spec.namespace
        return Pin(
            name,
            key=kubernetes,
            value=version,
            follow=bool(asked),
            place=None if namespace == usual_namespace(self._addon) else namespace,
            refusal_to_move=f"addons.{self._addon}.namespace: {_CANNOT_MOVE}",
            opts=child_of(self),
        ).value

    def _check_values(self, values: Any) -> None:
        if self._addon == "vpc-cni":
            defaults = self._cluster.defaults
            needs = cni_needs(
                prefixes=defaults.prefix_delegation,
                custom_networking=defaults.custom_networking,
                ipv6=self._cluster.ip_family == "ipv6",
            )
            refuse_all(self.logical_name, clashes(values, needs))

    def _configuration(self, values: Any) -> str:
        self._check_values(values)  # Again, now that Outputs have resolved.
        return json.dumps(typed(self._addon, values), sort_keys=True)

    def _values(self) -> Any:
        if self._addon != "vpc-cni":
            return self._spec.values
        cluster, needed = self._cluster, {}
        if cluster.defaults.prefix_delegation:
            needed = {"env": {"ENABLE_PREFIX_DELEGATION": "true", "WARM_PREFIX_TARGET": "1"}}
        if cluster.defaults.custom_networking:
            needed = merged(needed, self._custom_networking())
        return merged(needed, self._spec.values)

    def _custom_networking(self) -> dict[str, Any]:
        """The add-on makes an ENIConfig for each zone, so no call to the cluster is needed."""
        cluster = self._cluster

        def by_zone(values: list[Any]) -> dict[str, Any]:
            ids, zones, group = values
            if len(set(zones)) < len(zones):
                refuse(
                    "network.pod_subnet_ids",
                    f"they are in {', '.join(zones)}. Give one subnet for each zone.",
                )
            return {
                zone: {"id": id_, "securityGroups": [group]} for id_, zone in zip(ids, zones, strict=True)
            }

        ids = cluster.pod_subnet_ids
        subnets = Output.all(ids, cluster.zones_of(ids, self.lookups), cluster.security_group_id).apply(
            by_zone
        )
        return {
            "env": {
                "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG": "true",
                "ENI_CONFIG_LABEL_DEF": "topology.kubernetes.io/zone",
            },
            "eniConfig": {"create": True, "region": self.lookups.region, "subnets": subnets},
        }


def add_agent(cluster: ClusterRef) -> Addon:
    """The pod identity agent for a part that needs it, named as in a spec. It outlives that part."""
    wiring = wiring_of(cluster)
    opts = ResourceOptions(parent=wiring.platform or wiring.owner)
    return Addon(f"{wiring.name}-{POD_IDENTITY_AGENT}", cluster, POD_IDENTITY_AGENT, opts=opts)


def refuse_without_credentials(place: str, addon: str) -> NoReturn:
    _, account, policy = USUAL_ROLES[addon]
    refuse(
        place,
        f"{addon} needs a role, and the library cannot count on the {POD_IDENTITY_AGENT} where it runs. "
        f"Set `irsa: true` on the cluster, give it an `identity` ({account}, with {policy}), or set "
        "`default_role: false` if it has credentials already.",
    )


def _check_place(name: str, cluster: ClusterRef, addon: str, spec: AddonSpec) -> None:
    wiring = wiring_of(cluster)
    if not spec.enabled:
        refuse(name, "`enabled: false` is for a ClusterSpec. Here, leave the Addon out.")
    refuse_all(name, misplaced(addon, spec))
    if addon in wiring.addons:
        refuse(name, f"the cluster already has {addon}, and EKS allows one. Put these settings on that one.")
    # Nodes start without the agent, and the pods that need it wait for it.
    if addon in EARLY_ADDONS and addon != POD_IDENTITY_AGENT and wiring.at(Stage.COMPUTE):
        fix = "List it in the Platform's `addons`." if wiring.platform else "Declare it first."
        refuse(name, f"nodes need {addon} as they start, and compute is already declared. {fix}")
    if addon not in EARLY_ADDONS and wiring.owner and not (wiring.at(Stage.COMPUTE) or wiring.other_nodes):
        refuse(
            name,
            f"{addon} turns active only when its pods run. Declare a node group or Fargate profile first.",
        )
