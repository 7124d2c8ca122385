"""The parts of a `Platform` that make its cluster ready for applications, in their order."""

from graphlib import TopologicalSorter
from typing import Any

from pulumi import Output

from eks_components.components.addons.addon import Addon
from eks_components.components.controllers.autoscaler import ClusterAutoscaler
from eks_components.components.controllers.capabilities import Capabilities
from eks_components.components.controllers.chart import Chart
from eks_components.components.controllers.community import CertManager, ExternalDns, MetricsServer
from eks_components.components.controllers.installation import version_guard
from eks_components.components.controllers.load_balancer import LoadBalancerController
from eks_components.components.controllers.node_pool import NodePool
from eks_components.components.controllers.storage import Storage
from eks_components.components.controllers.teams import Teams
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import wait
from eks_components.components.core.ref import ClusterRef
from eks_components.spec import ClusterSpec, homes
from eks_components.spec.base import unchecked
from eks_components.spec.controllers import ADDON_OF

_ADDONS: dict[str, Any] = {
    "metrics_server": MetricsServer,
    "cert_manager": CertManager,
    "external_dns": ExternalDns,
}


class Readiness:
    """Make it before the cluster: a chart that would not suit a new version then stops the upgrade."""

    def __init__(self, platform: Component, spec: ClusterSpec) -> None:
        self._platform, self._spec = platform, spec
        self.versions: dict[str, Output[str]] = {
            key: version_guard(platform, self._name(key), key, own.version, spec.version, spec.generation)
            for key, own in homes.installed(spec).items()
        }
        if self.versions:
            wait(self.versions)

    def _name(self, key: str) -> str:
        return f"{self._platform.logical_name}-{key.replace('_', '-')}"

    def node_pools(self, ref: ClusterRef) -> dict[str, NodePool]:
        return {
            key: NodePool(self._name(f"pool-{key}"), ref, key, pool, opts=child_of(self._platform))
            for key, pool in self._spec.node_pools.items()
        }

    def addons(self, ref: ClusterRef) -> dict[str, Addon]:
        tolerations = homes.tolerations(self._spec)
        return {
            ADDON_OF[key]: kind(
                self._name(key), ref, own, tolerations=tolerations, opts=child_of(self._platform)
            )
            for key, kind in _ADDONS.items()
            if (own := getattr(self._spec, key))
        }

    def cluster_autoscaler(self, ref: ClusterRef) -> ClusterAutoscaler | None:
        own, options = self._spec.cluster_autoscaler, self._options("cluster_autoscaler")
        return ClusterAutoscaler(self._name("autoscaler"), ref, own, **options) if own else None

    def load_balancer_controller(self, ref: ClusterRef) -> LoadBalancerController | None:
        own, options = self._spec.load_balancer_controller, self._options("load_balancer_controller")
        return LoadBalancerController(self._name("load-balancer"), ref, own, **options) if own else None

    def _options(self, key: str) -> dict[str, Any]:
        tolerations, opts = homes.tolerations(self._spec), child_of(self._platform)
        return {"tolerations": tolerations, "version": self.versions.get(key), "opts": opts}

    def storage(self, ref: ClusterRef) -> Storage | None:
        own = self._spec.storage
        return Storage(self._name("storage"), ref, own, opts=child_of(self._platform)) if own else None

    def teams(self, ref: ClusterRef) -> Teams | None:
        own = self._spec.teams
        return Teams(self._name("team"), ref, own, opts=child_of(self._platform)) if own else None

    def capabilities(self, ref: ClusterRef) -> Capabilities | None:
        own, opts = self._spec.capabilities, child_of(self._platform)
        return Capabilities(self._name("capability"), ref, own, opts=opts) if own.chosen() else None

    def charts(self, ref: ClusterRef) -> dict[str, Chart]:
        specs, made = self._spec.charts, dict[str, Chart]()
        for key in TopologicalSorter({key: chart.after for key, chart in specs.items()}).static_order():
            opts = child_of(self._platform, [made[other].ready for other in specs[key].after])
            made[key] = Chart(
                self._name(f"chart-{key}"), ref, key, unchecked(specs[key], after=[]), opts=opts
            )
        return made
