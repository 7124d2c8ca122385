"""All that Karpenter needs in AWS. `values` is for its Helm chart, which you install."""

import json
from typing import TYPE_CHECKING

import pulumi_aws as aws
from pulumi import Output, Resource, ResourceOptions

from eks_components.components import discovery
from eks_components.components.compute import Compute
from eks_components.components.node_role import NodeRole
from eks_components.components.outputs import after
from eks_components.components.ref import ClusterRef
from eks_components.components.workload_identity import WorkloadIdentity
from eks_components.render import karpenter, names
from eks_components.spec import KarpenterSpec, WorkloadIdentitySpec
from eks_components.spec.base import unchecked

if TYPE_CHECKING:
    from eks_components.components.aws_auth import AwsAuth


class Karpenter(Compute):
    """An EC2NodeClass takes `node_role_name` as its role, and `discovery_tags` as its selectors."""

    kind = "Karpenter"

    def __init__(
        self,
        name: str,
        cluster: ClusterRef,
        spec: KarpenterSpec | None = None,
        *,
        role: NodeRole | None = None,
        aws_auth: "AwsAuth | None" = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        spec = spec or KarpenterSpec()
        super().__init__(name, cluster, spec, "linux", role, aws_auth, opts)
        self._tags = cluster.defaults.all_tags() or None
        entry = self.role.access_entry(cluster)
        self.queue, events = self._queue()
        self.controller = self._controller(spec)
        if not cluster.defaults.discoverable:
            discovery.tag_subnets(self, cluster.subnet_ids, cluster.name)
            discovery.tag(self, "security-group", cluster.security_group_id, cluster.name)

        irsa_role = self.controller.role_arn if spec.mode == "irsa" else None
        values = karpenter.chart_values(
            cluster.name, cluster.endpoint, self.queue.name, spec.service_account, irsa_role
        )
        # The chart is installed after all that its nodes need, and removed before it.
        self.values = after(values, [r for r in (*self.edges, entry, self.controller, *events) if r])
        self.node_role_name = self.role.name
        self.discovery_tags = {karpenter.DISCOVERY_TAG: cluster.name}
        self.register_outputs({"values": self.values, "node_role_name": self.node_role_name})

    def _queue(self) -> tuple[aws.sqs.Queue, list[Resource]]:
        name = self.logical_name
        queue = aws.sqs.Queue(
            name,
            name_prefix=names.prefix(name, names.QUEUE_LIMIT),
            message_retention_seconds=300,
            sqs_managed_sse_enabled=True,
            tags=self._tags,
            opts=self.child(),
        )
        policy = Output.json_dumps(karpenter.queue_policy(queue.arn))
        made: list[Resource] = [
            aws.sqs.QueuePolicy(name, queue_url=queue.url, policy=policy, opts=self.child())
        ]
        for key, (source, detail_type) in karpenter.EVENTS.items():
            rule = aws.cloudwatch.EventRule(
                f"{name}-{key}",
                name_prefix=names.prefix(f"{name}-{key}", names.EVENT_RULE_LIMIT),
                event_pattern=json.dumps({"source": [source], "detail-type": [detail_type]}),
                tags=self._tags,
                opts=self.child(),
            )
            made.append(
                aws.cloudwatch.EventTarget(
                    f"{name}-{key}", rule=rule.name, target_id="karpenter", arn=queue.arn, opts=self.child()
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
        return WorkloadIdentity(name, self.cluster, unchecked(identity, role=role), opts=self.child())
