"""AWS permissions for a Kubernetes service account, by Pod Identity or IRSA."""

from collections.abc import Mapping
from typing import Any

import pulumi_aws as aws
from pulumi import Output, Resource, ResourceOptions

from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Lock, Sticky
from eks_components.components.core.outputs import after, refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.role import Purpose, Role
from eks_components.render import iam, names
from eks_components.spec import AddonIdentitySpec, WorkloadIdentitySpec
from eks_components.spec.addons import POD_IDENTITY_AGENT


def identity_role(
    owner: Component,
    cluster: ClusterRef,
    spec: AddonIdentitySpec,
    documents: Mapping[str, Any] | None = None,
    *,
    for_one_cluster: bool = False,
) -> Role:
    """`for_one_cluster` says that `documents` name the cluster."""
    name, wiring = owner.logical_name, wiring_of(cluster)
    trust: Any = iam.pod_identity_trust()
    if spec.mode == "irsa":
        if cluster.oidc_provider_arn is None:
            refuse(
                name, "IRSA needs the cluster's OIDC provider. Set `irsa: true`, or use `mode: pod_identity`."
            )
        trust = cluster.oidc_provider_arn.apply(
            lambda arn: iam.irsa_trust(arn, spec.namespace, spec.service_account)
        )
    elif wiring.owner and not wiring.auto_mode and POD_IDENTITY_AGENT not in wiring.addons:
        fix = f'Declare `Addon("agent", cluster, "{POD_IDENTITY_AGENT}")` first'
        fix += ", or use the Platform's `add_workload_identity`, which does." if wiring.platform else "."
        refuse(name, f"Pod Identity needs its agent on the nodes. {fix}")
    # An IRSA role trusts one cluster, and the old one's pods need theirs until it is deleted.
    stays = (spec.mode == "irsa" or for_one_cluster) and not spec.role.name
    role_name = cluster.per_generation(name) if stays else name
    if for_one_cluster and spec.role.name:  # Both clusters use it for a while, so it has a policy for each.
        documents = {cluster.per_generation(key): document for key, document in (documents or {}).items()}
    purpose = Purpose(trust, documents=documents or {})
    return Role(
        role_name, spec.role, purpose, arn=spec.role_arn, defaults=cluster.defaults, opts=child_of(owner)
    )


class WorkloadIdentity(Component):
    """With IRSA, give the service account `annotations`. Pod Identity needs nothing in the cluster.

    A workload that takes its `service_account` from here waits for the role, whatever its provider.
    """

    kind = "WorkloadIdentity"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: WorkloadIdentitySpec | Dict,
        *,
        rights: Mapping[str, Any] | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        """`rights` are the inline policies of one of the library's controllers, for this cluster alone."""
        cluster, spec = ref_of(name, cluster), spec_of(name, WorkloadIdentitySpec, spec)
        wiring, target = wiring_of(cluster), spec.target_role_arn
        if spec.role_of:
            refuse(name, "`role_of` names an identity of a ClusterSpec. Here, give that one's `role_arn`.")
        super().__init__(name, opts, wiring.lookups)
        wiring.pods.add_identity(name, spec)
        documents = rights if target is None else {"chain": iam.chaining_policy(target)}
        self.role = identity_role(self, cluster, spec, documents, for_one_cluster=rights is not None)
        ready: list[Resource] = [self.role]
        self.external_id: Output[str] | None = None  # For the trust policy of a target role.
        if spec.mode == "pod_identity":
            guards = [self._guard(cluster, spec)] if rights is None else []
            association = aws.eks.PodIdentityAssociation(
                name,
                cluster_name=cluster.name,
                namespace=spec.namespace,
                service_account=spec.service_account,
                role_arn=self.role.arn,
                target_role_arn=target,
                disable_session_tags=None if spec.session_tags else True,
                policy=Output.json_dumps(spec.session_policy) if spec.session_policy else None,
                tags=cluster.defaults.all_tags() or None,
                # Pods need the role's policies.
                opts=child_of(self, depends_on=[self.role, *guards, *wiring.before(Stage.IDENTITIES)]),
            )
            ready.append(association)
            self.external_id = association.external_id
        wiring.add(Stage.IDENTITIES, *ready)
        self.role_arn = self.role.arn
        self.service_account = after(spec.service_account, ready)
        irsa = {"eks.amazonaws.com/role-arn": after(self.role_arn, ready)}
        self.annotations = irsa if spec.mode == "irsa" else {}
        self.register_outputs({"role_arn": self.role_arn})

    def _guard(self, cluster: ClusterRef, spec: WorkloadIdentitySpec) -> Lock:
        """The provider leaves a dropped argument out of its update, and EKS then keeps the old value."""
        name, fix = (
            self.logical_name,
            "Put it back, or remove this identity in one update and add it in the next.",
        )
        is_set = {"target_role_arn": spec.target_role_arn is not None, "session_policy": spec.session_policy}
        refusals = {
            key: "" if value else f"{name}: the provider cannot take `{key}` away. {fix}"
            for key, value in is_set.items()
        }
        whose = names.digest(f"{spec.namespace}/{spec.service_account}")  # Another's is a new association.
        return Lock(cluster.per_generation(f"{name}-{whose}"), Sticky(refusals), opts=child_of(self))
