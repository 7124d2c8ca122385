"""external-dns, cert-manager and metrics-server: EKS add-ons whose roles and values the library knows.

Each is an `Addon`, so one that moves here from `addons` stays as it is.
"""

from typing import Any

from pulumi import Output, Resource, ResourceOptions

from eks_components.components.addons.addon import Addon
from eks_components.components.controllers import hosting
from eks_components.components.core.arguments import ClusterLike, Dict, ref_of, spec_of
from eks_components.components.core.base import child_of
from eks_components.components.core.outputs import refuse
from eks_components.components.core.ref import wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.guards import Pin
from eks_components.render import chart_values, controller_policies
from eks_components.render.merge import merged
from eks_components.spec import (
    AddonIdentitySpec,
    AddonSpec,
    CertManagerSpec,
    ExternalDnsSpec,
    MetricsServerSpec,
)
from eks_components.spec.base import unchecked
from eks_components.spec.charts import pod_labels
from eks_components.spec.checks.controllers import NO_IRSA_FOR_CERT_MANAGER
from eks_components.spec.controllers import ADDON_OF

_DNS, _CERTS, _METRICS = (ADDON_OF[key] for key in ("external_dns", "cert_manager", "metrics_server"))


def _as_addon(spec: MetricsServerSpec, ours: dict[str, Any], **more: Any) -> AddonSpec:
    return unchecked(AddonSpec(), version=spec.version, values=merged(ours, spec.values), **more)


class MetricsServer(Addon):
    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: MetricsServerSpec | Dict | None = None,
        *,
        tolerations: hosting.Tolerations = (),
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, MetricsServerSpec, spec)
        hosting.need_a_home(name, cluster, "kube-system", pod_labels(_METRICS))
        super().__init__(name, cluster, _METRICS, _as_addon(spec, hosting.tolerating(tolerations)), opts=opts)


class ExternalDns(Addon):
    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: ExternalDnsSpec | Dict,
        *,
        tolerations: hosting.Tolerations = (),
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, ExternalDnsSpec, spec)
        hosting.need_a_home(name, cluster, _DNS, pod_labels(_DNS))
        mode = hosting.mode_for(name, cluster, _DNS, pod_labels(_DNS), spec.mode)
        identity = AddonIdentitySpec(namespace=_DNS, service_account=_DNS, mode=mode)
        identity = unchecked(identity, role=spec.role, role_arn=spec.role_arn)
        self._zones = spec.zones
        addon = _as_addon(spec, hosting.tolerating(tolerations), identity=identity)
        super().__init__(name, cluster, _DNS, addon, opts=opts)

    def _documents(self) -> dict[str, Any]:
        facts = Output.all(self.lookups.partition, self._zones)
        return {"zones": facts.apply(lambda both: controller_policies.external_dns(*both))}

    def _values(self) -> Any:
        # The first cluster's name, so that a new generation takes over the records.
        name = f"{self.logical_name}-owner"
        owner = Pin(name, key="", value=self._cluster.name, follow=False, opts=child_of(self))

        def values(facts: list[Any]) -> Any:
            zones, owner, own = facts
            ours = chart_values.external_dns(zones, owner)
            if isinstance(more := own.get("extraArgs"), list):  # A list would replace ours, with its zones.
                own = {**own, "extraArgs": [*ours["extraArgs"], *more]}
            return merged(ours, own)

        return Output.all(self._zones, owner.value, self._spec.values).apply(values)


class CertManager(Addon):
    def __init__(
        self,
        name: str,
        cluster: ClusterLike,
        spec: CertManagerSpec | Dict | None = None,
        *,
        tolerations: hosting.Tolerations = (),
        opts: ResourceOptions | None = None,
    ) -> None:
        cluster, spec = ref_of(name, cluster), spec_of(name, CertManagerSpec, spec)
        hosting.need_a_home(name, cluster, _CERTS, pod_labels(_CERTS))
        self._own, self._has_role = spec, bool(spec.zones) or spec.role_arn is not None
        if self._has_role:
            if wiring_of(cluster).pods.selected(_CERTS, pod_labels(_CERTS)):
                refuse(name, NO_IRSA_FOR_CERT_MANAGER)
            hosting.mode_for(name, cluster, _CERTS, pod_labels(_CERTS), "pod_identity")
        placed = hosting.tolerating(tolerations)
        ours = placed and {**placed, "webhook": placed, "cainjector": placed}
        super().__init__(name, cluster, _CERTS, _as_addon(spec, ours), opts=opts)

    def _needs(self) -> list[Resource]:
        """An association of its own, since EKS refuses one as a part of this add-on."""
        if not self._has_role:
            return []
        facts = Output.all(self.lookups.partition, self._own.zones)
        rights = {"zones": facts.apply(lambda both: controller_policies.cert_manager(*both))}
        identity = hosting.identity(self, self._cluster, self._own, (_CERTS, _CERTS), "pod_identity", rights)
        self.role = identity.role
        return [identity, *wiring_of(self._cluster).at(Stage.EARLY_ADDONS)]
