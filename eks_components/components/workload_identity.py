"""AWS permissions for a Kubernetes service account, by Pod Identity or IRSA."""

from collections.abc import Mapping
from typing import Any

import pulumi_aws as aws
from pulumi import ResourceOptions

from eks_components.components.base import Component
from eks_components.components.outputs import refuse
from eks_components.components.ref import ClusterRef
from eks_components.components.role import Role
from eks_components.render import iam
from eks_components.spec import AddonIdentitySpec, WorkloadIdentitySpec
from eks_components.spec.addons import POD_IDENTITY_AGENT


def identity_role(
    owner: Component, cluster: ClusterRef, spec: AddonIdentitySpec, documents: Mapping[str, Any] | None = None
) -> Role:
    name, order = owner.logical_name, cluster.order
    trust: Any = iam.pod_identity_trust()
    if spec.mode == "irsa":
        if cluster.oidc_provider_arn is None:
            refuse(
                name, "IRSA needs the cluster's OIDC provider. Set `irsa: true`, or use `mode: pod_identity`."
            )
        trust = cluster.oidc_provider_arn.apply(
            lambda arn: iam.irsa_trust(arn, spec.namespace, spec.service_account)
        )
    elif order.owner and not order.auto_mode and POD_IDENTITY_AGENT not in order.addons:
        refuse(
            name, f"Pod Identity needs its agent on the nodes. Declare the {POD_IDENTITY_AGENT} Addon first."
        )
    # An IRSA role trusts one cluster, and the old one's pods need theirs until it is deleted.
    role_name = cluster.per_generation(name) if spec.mode == "irsa" and not spec.role.name else name
    role = Role(role_name, spec.role, arn=spec.role_arn, defaults=cluster.defaults, opts=owner.child())
    return role.build(trust, documents=documents)


class WorkloadIdentity(Component):
    """With IRSA, give the service account `annotations`. Pod Identity needs nothing in the cluster."""

    kind = "WorkloadIdentity"

    def __init__(
        self,
        name: str,
        cluster: ClusterRef,
        spec: WorkloadIdentitySpec,
        *,
        opts: ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, opts, cluster.order.lookups)
        target = spec.target_role_arn
        self.role = identity_role(
            self, cluster, spec, None if target is None else {"chain": iam.chaining_policy(target)}
        )
        self.role_arn = self.role.arn
        self.annotations = {"eks.amazonaws.com/role-arn": self.role_arn} if spec.mode == "irsa" else {}
        if spec.mode == "pod_identity":
            aws.eks.PodIdentityAssociation(
                name,
                cluster_name=cluster.name,
                namespace=spec.namespace,
                service_account=spec.service_account,
                role_arn=self.role_arn,
                target_role_arn=target,
                tags=cluster.defaults.all_tags() or None,
                # Pods need the role's policies.
                opts=self.child(depends_on=[self.role, *cluster.order.before_addons]),
            )
        self.register_outputs({"role_arn": self.role_arn})
