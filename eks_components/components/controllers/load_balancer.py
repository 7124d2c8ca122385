"""Load balancers for Ingresses and Services: AWS's controller, or the class for Auto Mode's own."""

from typing import TYPE_CHECKING, Any

import pulumi_kubernetes as k8s
from pulumi import Output, Resource, ResourceOptions

from eks_components.components.controllers import hosting
from eks_components.components.controllers.installation import Installation, pinned_version
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Fixed, Lock
from eks_components.components.core.outputs import after, checked, gated, refuse, refuse_all
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.render import chart_values, controller_policies
from eks_components.render.merge import merged
from eks_components.spec import LoadBalancerControllerSpec
from eks_components.spec.charts import LOAD_BALANCER_CONTROLLER as CHART
from eks_components.spec.checks.common import no_effect
from eks_components.spec.checks.controllers import BUILT_IN, OF_THE_CHART

if TYPE_CHECKING:
    from pulumi_kubernetes.helm.v3 import Release

INGRESS_CLASS = "alb"
_SWAP = (
    "this would swap the installed controller and Auto Mode's, and neither takes over the other's balancers. "
    "Set `install` to what it was. To swap, deploy once without `load_balancer_controller`."
)


class LoadBalancerController(Component):
    """An Ingress that takes its class from `ingress_class` waits for the controller, whatever its provider.

    `version` is the chart's, if the caller has pinned it.
    """

    kind = "LoadBalancerController"

    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: LoadBalancerControllerSpec | Dict | None = None,
        *,
        tolerations: hosting.Tolerations = (),
        version: Output[str] | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, LoadBalancerControllerSpec, spec)
        wiring, auto_mode = wiring_of(cluster), cluster.auto_mode_pools is not None
        install = not auto_mode if spec.install is None else spec.install
        if install:
            hosting.need_a_home(name, cluster, spec.namespace, CHART.labels)
        elif auto_mode:
            refuse_all(name, no_effect(spec, OF_THE_CHART, BUILT_IN))
        else:
            refuse(name, "`install: false` is for Auto Mode, whose controller is built in. Remove it.")
        super().__init__(name, opts, wiring.lookups)
        fixed = {"load_balancer_controller.install": str(install).lower()}
        self._gate = Lock(name, Fixed(fixed, _SWAP, scope=str(cluster.generation)), opts=child_of(self))
        self._site = Installation(self, cluster)
        self.release: Release | None = None
        self.role_arn: Output[str] | None = None
        made = self._install(cluster, spec, tolerations, version) if install else self._built_in()
        ready = self._site.join(Stage.CONTROLLERS, made)
        if install:
            wiring.webhooks.append(ready)
        self.ingress_class = after(spec.values.get("ingressClass", INGRESS_CLASS), [ready])
        self.register_outputs({"ingress_class": self.ingress_class})

    def _built_in(self) -> list[Resource]:
        name, site = self.logical_name, self._site
        ingress_class = k8s.networking.v1.IngressClass(
            site.named(name),
            metadata={"name": INGRESS_CLASS},
            spec={"controller": "eks.amazonaws.com/alb"},
            opts=site.options(),
        )
        return [site.cleanup(name, "ingress class", [ingress_class], INGRESS_CLASS)]

    def _install(
        self,
        cluster: ClusterRef,
        spec: LoadBalancerControllerSpec,
        tolerations: hosting.Tolerations,
        version: Output[str] | None,
    ) -> list[Resource]:
        name, site, wiring = self.logical_name, self._site, wiring_of(cluster)
        mode = hosting.mode_for(name, cluster, spec.namespace, CHART.labels, spec.mode)
        policy = Output.all(self.lookups.place, cluster.name).apply(
            lambda facts: controller_policies.load_balancer_controller(*facts)
        )
        account = (spec.namespace, spec.service_account)
        identity = hosting.identity(self, cluster, spec, account, mode, {"controller": policy})
        tags = cluster.defaults.all_tags()
        values = chart_values.load_balancer_controller(
            gated(cluster.name, checked(merged(tags, spec.values.get("defaultTags", {})), self._check_tags)),
            self.lookups.region,
            cluster.vpc_id,
            tags,
            pods_in_vpc=wiring.owner is None or wiring.needs_cni,
            isolated=cluster.vpc_endpoints is not None,
        )
        needs = [
            *hosting.endpoints(name, cluster, ("ec2", "elasticloadbalancing"), mode),
            # Its webhook exists before its pods do, and would refuse the Services of these.
            *wiring.at(Stage.CONTROLLERS, Stage.CHARTS),
        ]
        version = version or pinned_version(self, name, "load_balancer_controller", spec.version, cluster)
        self.release = site.controller(
            CHART, spec, identity, version, values | hosting.tolerating(tolerations), needs
        )
        self.role_arn = identity.role_arn
        return [site.cleanup(name, "balancers", [self.release])]

    def _check_tags(self, tags: Any) -> None:
        for key in chart_values.unfit_tags(tags or {}):
            fix = "Give the balancers another value for it in `values.defaultTags`."
            refuse(self.logical_name, f'the chart cannot pass on the tag "{key}", for a sign in it. {fix}')
