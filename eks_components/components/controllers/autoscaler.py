"""Cluster Autoscaler, which sizes node groups to the pods that wait."""

from typing import Any

from pulumi import Output, ResourceOptions

from eks_components.components.controllers import hosting
from eks_components.components.controllers.installation import Installation, pinned_version
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import refuse
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.guards import Pin
from eks_components.render import chart_values, controller_policies
from eks_components.spec import ClusterAutoscalerSpec
from eks_components.spec.charts import CLUSTER_AUTOSCALER as CHART
from eks_components.spec.charts import autoscaler_tag, autoscaler_tag_complaint
from eks_components.spec.checks.controllers import value_at


class ClusterAutoscaler(Component):
    """It finds managed groups, and self-managed ones with `autoscaler_tags`.

    `version` is the chart's, if the caller has pinned it.
    """

    kind = "ClusterAutoscaler"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: ClusterAutoscalerSpec | Dict | None = None,
        *,
        tolerations: hosting.Tolerations = (),
        version: Output[str] | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, ClusterAutoscalerSpec, spec)
        hosting.need_a_home(name, cluster, spec.namespace, CHART.labels)
        mode = hosting.mode_for(name, cluster, spec.namespace, CHART.labels, spec.mode)
        super().__init__(name, opts, wiring_of(cluster).lookups)
        policy = Output.all(self.lookups.place, cluster.name).apply(
            lambda facts: controller_policies.cluster_autoscaler(*facts)
        )
        account = (spec.namespace, spec.service_account)
        identity = hosting.identity(self, cluster, spec, account, mode, {"controller": policy})
        usual = Output.all(cluster.version, value_at(spec.values, ("image", "tag"))).apply(self._usual_tag)
        # The image follows the cluster's version, and no release of the library.
        tag = Pin(f"{name}-image", key=cluster.version, value=usual, follow=False, opts=child_of(self))
        values = chart_values.cluster_autoscaler(cluster.name, self.lookups.region, tag.value)
        site = Installation(self, cluster)
        self.release = site.controller(
            CHART,
            spec,
            identity,
            version or pinned_version(self, name, "cluster_autoscaler", spec.version, cluster),
            values | hosting.tolerating(tolerations),
            [tag, *hosting.endpoints(name, cluster, ("autoscaling", "ec2", "eks"), mode)],
        )
        site.join(Stage.CONTROLLERS, [self.release])
        self.role_arn = identity.role_arn
        self.register_outputs({"role_arn": self.role_arn})

    def _usual_tag(self, facts: list[Any]) -> str:
        kubernetes, own = facts
        if complaint := autoscaler_tag_complaint(own, kubernetes):
            refuse(f"{self.logical_name}.values.image.tag", f'"{own}" {complaint}')
        return autoscaler_tag(kubernetes)
