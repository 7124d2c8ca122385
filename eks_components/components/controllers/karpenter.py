"""All that Karpenter needs in AWS. `values` is for its Helm chart, which you install."""

import json
from collections.abc import Mapping
from functools import reduce
from typing import Any

import pulumi_aws as aws
from pulumi import Output, Resource, ResourceOptions

from eks_components.components.cluster.aws_auth import AwsAuth
from eks_components.components.compute.base import Compute
from eks_components.components.core import plain_mocks
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import child_of, overwriting
from eks_components.components.core.outputs import after, refuse
from eks_components.components.core.ref import wiring_of
from eks_components.components.iam.node_role import NodeRole
from eks_components.components.iam.workload_identity import WorkloadIdentity
from eks_components.components.network import discovery
from eks_components.render import karpenter, names
from eks_components.render.merge import merged
from eks_components.render.subnets import KARPENTER_ENDPOINTS
from eks_components.spec import KarpenterSpec, WorkloadIdentitySpec
from eks_components.spec.base import unchecked


class Karpenter(Compute):
    """An EC2NodeClass takes `node_role_name` as its role, and `discovery_tags` as its selectors.

    With no way to the internet it takes `instance_profile_name` in place of the role. `placement` are chart
    values that say where the controller runs.
    """

    kind = "Karpenter"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: KarpenterSpec | Dict | None = None,
        *,
        role: NodeRole | None = None,
        aws_auth: AwsAuth | None = None,
        placement: Mapping[str, Any] | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, KarpenterSpec, spec)
        super().__init__(name, cluster, spec, "linux", role, aws_auth, opts)
        self._tags = cluster.defaults.all_tags() or None
        entry = self.role.access_entry(cluster)
        self.queue, events = self._queue()
        self.controller = self._controller(spec)
        if not cluster.defaults.discoverable:
            discovery.tag_subnets(self, cluster.subnet_ids, cluster.name)
            discovery.tag(self, "security-group", cluster.security_group_id, cluster.name)

        irsa_role = self.controller.role_arn if spec.mode == "irsa" else None
        isolated = spec.isolated or cluster.vpc_endpoints is not None
        profile = self._instance_profile() if isolated else None
        parts = (
            karpenter.chart_values(
                cluster.name, cluster.endpoint, self.queue.name, spec.service_account, irsa_role
            ),
            karpenter.network_values(isolated=isolated, custom_networking=cluster.defaults.custom_networking),
            karpenter.auto_mode_values(cluster.auto_mode_pools),
            placement or {},
        )
        # The chart is installed after all that its nodes need, and removed before it.
        needs = (*self.edges, entry, self.controller, *events, profile, *self._endpoints(spec))
        self.values = after(reduce(merged, parts), [r for r in needs if r])
        self.instance_profile_name = profile.name if profile else None
        self.node_role_name = self.role.name
        self.discovery_tags = {karpenter.DISCOVERY_TAG: cluster.name}
        self.register_outputs({"values": self.values, "node_role_name": self.node_role_name})

    def _instance_profile(self) -> aws.iam.InstanceProfile:
        """The controller would make its own, but cannot reach IAM."""
        profile = aws.iam.InstanceProfile(
            self.logical_name,
            name_prefix=names.prefix(self.logical_name, names.INSTANCE_PROFILE_LIMIT),
            role=self.role.name,
            tags=self._tags,
            opts=child_of(self),
        )
        return plain_mocks.complete(profile)

    def _endpoints(self, spec: KarpenterSpec) -> list[Resource]:
        present, add_endpoints = self.cluster.vpc_endpoints, wiring_of(self.cluster).add_endpoints
        if present is None:
            return []
        needed = (*KARPENTER_ENDPOINTS, "sts" if spec.mode == "irsa" else "eks-auth")
        if add_endpoints:
            return add_endpoints(needed)
        if missing := [service for service in needed if service not in present]:
            refuse(
                self.logical_name,
                f"the VPC has no NAT gateway, and no endpoint for {', '.join(missing)}. In the cluster's "
                f"stack, set `network.endpoints: [{', '.join([*present, *missing])}]` and deploy that first.",
            )
        return []

    def _queue(self) -> tuple[aws.sqs.Queue, list[Resource]]:
        name = self.logical_name
        queue = aws.sqs.Queue(
            name,
            name_prefix=names.prefix(name, names.QUEUE_LIMIT),
            message_retention_seconds=300,
            sqs_managed_sse_enabled=True,
            tags=self._tags,
            opts=child_of(self),
        )
        plain_mocks.complete(queue)
        policy = Output.json_dumps(karpenter.queue_policy(queue.arn))
        made: list[Resource] = [
            aws.sqs.QueuePolicy(name, queue_url=queue.url, policy=policy, opts=overwriting(self))
        ]
        for key, (source, detail_type) in karpenter.EVENTS.items():
            rule = aws.cloudwatch.EventRule(
                f"{name}-{key}",
                name_prefix=names.prefix(f"{name}-{key}", names.EVENT_RULE_LIMIT),
                event_pattern=json.dumps({"source": [source], "detail-type": [detail_type]}),
                tags=self._tags,
                opts=child_of(self),
            )
            made.append(
                aws.cloudwatch.EventTarget(
                    f"{name}-{key}",
                    rule=rule.name,
                    target_id="karpenter",
                    arn=queue.arn,
                    opts=overwriting(self),
                )
            )
        return queue, made

    def _controller(self, spec: KarpenterSpec) -> WorkloadIdentity:
        facts = Output.all(self.lookups.place, self.cluster.name, self.role_arn, self.queue.arn)
        policy = facts.apply(lambda values: karpenter.controller_policy(*values))
        role = spec.controller_role
        if role.default_policies:
            role = unchecked(role, inline_policies={"karpenter": policy, **role.inline_policies})
        identity = WorkloadIdentitySpec(
            namespace=spec.namespace, service_account=spec.service_account, mode=spec.mode
        )
        name = f"{self.logical_name}-controller"
        return WorkloadIdentity(name, self.cluster, unchecked(identity, role=role), opts=child_of(self))
