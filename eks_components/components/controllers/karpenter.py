"""All that Karpenter needs in AWS, and with `install` its CRDs and its chart."""

import json
from collections.abc import Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any

import pulumi_aws as aws
from pulumi import Output, Resource, ResourceOptions

from eks_components.components.cluster.aws_auth import AwsAuth
from eks_components.components.compute.base import Compute
from eks_components.components.controllers import hosting
from eks_components.components.controllers.installation import Installation, pinned_version
from eks_components.components.core import plain_mocks
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import child_of, overwriting
from eks_components.components.core.outputs import after
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.node_role import NodeRole
from eks_components.components.iam.workload_identity import WorkloadIdentity
from eks_components.components.network import discovery
from eks_components.render import chart_values, karpenter, names
from eks_components.render.merge import merged
from eks_components.render.subnets import KARPENTER_ENDPOINTS
from eks_components.spec import KarpenterSpec, WorkloadIdentitySpec
from eks_components.spec.base import unchecked
from eks_components.spec.charts import KARPENTER

if TYPE_CHECKING:
    from pulumi_kubernetes.helm.v3 import Release


class Karpenter(Compute):
    """An EC2NodeClass takes `node_role_name` as its role, and `discovery_tags` as its selectors.

    With no way to the internet it takes `instance_profile_name` in place of the role. `placement` are chart
    values that say where the controller runs. `version` is the chart's, if the caller has pinned it.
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
        version: Output[str] | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, KarpenterSpec, spec)
        if spec.install:
            hosting.need_a_home(name, cluster, spec.namespace, KARPENTER.labels, pools=False)
            hosting.mode_for(name, cluster, spec.namespace, KARPENTER.labels, spec.mode)
        super().__init__(name, cluster, spec, "linux", role, aws_auth, opts)
        self._tags = cluster.defaults.all_tags() or None
        self._omits = wiring_of(cluster).omits
        entry = self.role.access_entry(cluster)
        self.queue, events = self._queue()
        self.controller = self._controller(spec)
        if not cluster.defaults.discoverable:
            discovery.tag_subnets(self, cluster.subnet_ids, cluster.name, self._omits)
            discovery.tag(self, "security-group", cluster.security_group_id, cluster.name, self._omits)

        irsa_role = self.controller.role_arn if spec.mode == "irsa" else None
        isolated = spec.isolated or cluster.vpc_endpoints is not None
        profile = self._instance_profile() if isolated or spec.install or spec.instance_profile else None
        queue = self.queue.name if self.queue else ""
        parts = (
            karpenter.chart_values(cluster.name, cluster.endpoint, queue, spec.service_account, irsa_role),
            karpenter.network_values(isolated=isolated, custom_networking=cluster.defaults.custom_networking),
            karpenter.auto_mode_values(cluster.auto_mode_pools),
            placement or {},
        )
        # The chart is installed after all that its nodes need, and removed before it.
        endpoints = hosting.endpoints(name, cluster, KARPENTER_ENDPOINTS, spec.mode)
        needs = [r for r in (*self.edges, entry, self.controller, *events, profile, *endpoints) if r]
        values = reduce(merged, parts)
        self.values = after(values, needs)
        self.release: Release | None = None
        self.ready: list[Resource] = []  # What a node pool waits for.
        if spec.install:
            self._install(spec, values, version, needs)
        self.instance_profile_name = profile.name if profile else None
        self.node_role_name = self.role.name
        self.discovery_tags = {karpenter.DISCOVERY_TAG: cluster.name}
        self.register_outputs({"values": self.values, "node_role_name": self.node_role_name})

    def _instance_profile(self) -> aws.iam.InstanceProfile:
        """The controller would make its own, but may not reach IAM, and one of its own can be left behind."""
        profile = aws.iam.InstanceProfile(
            self.logical_name,
            name_prefix=names.prefix(self.logical_name, names.INSTANCE_PROFILE_LIMIT),
            role=self.role.name,
            tags=self._tags,
            opts=child_of(self),
        )
        return plain_mocks.complete(profile)

    def _install(
        self, spec: KarpenterSpec, values: Any, version: Output[str] | None, needs: list[Resource]
    ) -> None:
        name, cluster, wiring = self.logical_name, self.cluster, wiring_of(self.cluster)
        site = Installation(self, cluster)
        version = version or pinned_version(self, name, "karpenter", spec.version, cluster)
        # Auto Mode owns two of the CRDs, so there the chart adds only those that are missing.
        has_crd_chart = cluster.auto_mode_pools is None
        if has_crd_chart:  # Helm never upgrades the CRDs in the controller's own chart.
            crds = site.release(
                f"{name}-crd",
                "karpenter-crd",
                "kube-system",
                chart_values.source("karpenter-crd", spec.repository or KARPENTER.repository),
                version,
                chart_values.KEEP_CRDS,
                take_ownership=True,
            )
            needs = [*needs, crds]
        if wiring.pods.selected(spec.namespace, KARPENTER.labels):
            values = merged(values, chart_values.KARPENTER_ON_FARGATE)
        self.release = site.controller(
            KARPENTER, spec, self.controller, version, values, needs, skip_crds=has_crd_chart
        )
        self.ready = [self.release, site.cleanup(name, "karpenter", [self.release, *needs])]
        site.join(Stage.CONTROLLERS, self.ready)
        wiring.karpenter = self

    def _queue(self) -> tuple[aws.sqs.Queue | None, list[Resource]]:
        """What `omit` leaves out takes with it all that would hang on it."""
        name = self.logical_name
        if self._omits("sqs.Queue", name):
            return None, []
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
        made: list[Resource] = []
        if not self._omits("sqs.QueuePolicy", name):
            made.append(aws.sqs.QueuePolicy(name, queue_url=queue.url, policy=policy, opts=overwriting(self)))
        for key, (source, detail_type) in karpenter.EVENTS.items():
            if self._omits("cloudwatch.EventRule", f"{name}-{key}"):
                continue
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
        queue = self.queue.arn if self.queue else None
        facts = Output.all(self.lookups.place, self.cluster.name, self.role_arn, queue)
        policy = facts.apply(lambda values: karpenter.controller_policy(*values))
        role, rights = spec.controller_role, {"karpenter": policy}
        if role.default_policies and not spec.install:
            role = unchecked(role, inline_policies={**rights, **role.inline_policies})
        identity = WorkloadIdentitySpec(
            namespace=spec.namespace, service_account=spec.service_account, mode=spec.mode
        )
        return WorkloadIdentity(
            f"{self.logical_name}-controller",
            self.cluster,
            unchecked(identity, role=role),
            rights=rights if spec.install else None,
            opts=child_of(self),
        )
