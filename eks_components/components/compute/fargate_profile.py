"""Pods that run on Fargate."""

import pulumi_aws as aws
from pulumi import Output, ResourceOptions

from eks_components.components.cluster.aws_auth import AwsAuth
from eks_components.components.compute import fargate_pods
from eks_components.components.compute.base import Compute
from eks_components.components.compute.started import stop_unless_started
from eks_components.components.core import plain_mocks
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import child_of
from eks_components.components.core.locks import Fixed, Lock
from eks_components.components.core.outputs import text
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.node_role import NodeRole
from eks_components.components.network import edge
from eks_components.render import names
from eks_components.render.merge import present
from eks_components.spec import FargateProfileSpec


class FargateProfile(Compute):
    kind = "FargateProfile"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: FargateProfileSpec | Dict,
        *,
        role: NodeRole | None = None,
        aws_auth: AwsAuth | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, FargateProfileSpec, spec)
        super().__init__(name, cluster, spec, "fargate", role, aws_auth, opts)
        self.edges += fargate_pods.admit(self, cluster, spec.selectors)  # Its pods call those on nodes.
        selectors = present([{"namespace": s.namespace, "labels": s.labels or None} for s in spec.selectors])
        subnet_ids = cluster.subnet_ids if spec.subnet_ids is None else spec.subnet_ids
        if spec.subnet_ids is not None or cluster.zones is None:
            subnet_ids = edge.for_fargate(name, subnet_ids, self.lookups)
        if spec.name:
            fixed = {"selectors": selectors, "subnet_ids": subnet_ids, "role_arn": self.role_arn}
            self.edges.append(
                Lock(
                    name,
                    Fixed(
                        {setting: text(value) for setting, value in fixed.items()},
                        f"changing it replaces {name}, and the new one cannot be named {spec.name} too. "
                        "Change or remove its `name`.",
                        scope=cluster.name.apply(lambda cluster_name: f"{cluster_name}/{spec.name}"),
                    ),
                    opts=child_of(self),
                )
            )
        self.resource = aws.eks.FargateProfile(
            names.auto_nameable(name),  # It has no prefix argument: Pulumi names it from this.
            cluster_name=cluster.name,
            fargate_profile_name=spec.name,
            pod_execution_role_arn=self.role_arn,
            selectors=selectors,
            subnet_ids=subnet_ids,
            tags=cluster.defaults.all_tags(spec.tags) or None,
            opts=child_of(self, depends_on=self.edges, delete_before_replace=False),
        )
        plain_mocks.complete(self.resource)
        wiring_of(cluster).add(Stage.COMPUTE, self.resource)
        self.name = self.resource.fargate_profile_name
        # The provider reads the status last. Mocks give none either, but nor do they give such an id.
        half_made = Output.all(self.resource.id, self.name, self.resource.status).apply(
            lambda a: a[0].endswith(f":{a[1]}") and not a[2]
        )
        stop_unless_started(name, self.resource, self.resource.cluster_name, half_made)
        self.register_outputs({"name": self.name})
