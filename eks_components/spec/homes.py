"""Where the pods of a spec's controllers and charts run, and how they get their roles there."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from eks_components.errors import KeyPath
from eks_components.spec.charts import CLUSTER_AUTOSCALER, LOAD_BALANCER_CONTROLLER, KnownChart, pod_labels
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.controllers import ADDON_OF, EBS_DRIVER, EFS_DRIVER, ControllerSpec, Mode
from eks_components.spec.drafts import Unreadable
from eks_components.spec.node_group import TaintSpec
from eks_components.spec.scheduling import fargate_runs, nodes_join_from_elsewhere, running_linux_groups

CRITICAL = "CriticalAddonsOnly"


class Tenant(NamedTuple):
    """Pods that a key of the spec brings. `account` is set if they get a role."""

    path: KeyPath
    namespace: str
    labels: Mapping[str, str]
    account: str | None = None
    asked: Mode | None = None

    def on_fargate(self, spec: ClusterSpec) -> bool:
        return fargate_runs(spec, self.namespace, self.labels)

    def mode(self, spec: ClusterSpec) -> Mode:
        return self.asked or ("irsa" if self.on_fargate(spec) else "pod_identity")


def installs_karpenter(spec: ClusterSpec) -> bool:
    return bool(spec.karpenter and spec.karpenter.install)


def installs_load_balancer_controller(spec: ClusterSpec) -> bool:
    controller = spec.load_balancer_controller
    return controller is not None and (
        not spec.auto_mode if controller.install is None else controller.install
    )


def installed(spec: ClusterSpec) -> dict[str, Any]:
    """The settings of each known chart that the spec installs, by key."""
    wanted = {
        "karpenter": installs_karpenter(spec),
        "load_balancer_controller": installs_load_balancer_controller(spec),
        "cluster_autoscaler": spec.cluster_autoscaler is not None,
    }
    return {key: getattr(spec, key) for key, is_wanted in wanted.items() if is_wanted}


def drivers(spec: ClusterSpec) -> list[str]:
    """The add-ons that `storage` needs. Auto Mode's nodes have an EBS driver built in."""
    if not spec.storage:
        return []
    has_own_nodes = not spec.auto_mode or spec.node_groups or spec.karpenter
    return [EBS_DRIVER] * bool(spec.storage.ebs and has_own_nodes) + [EFS_DRIVER] * spec.storage.efs


def tenants(spec: ClusterSpec) -> Iterator[Tenant]:
    """All but Karpenter, which has rules of its own. A section that was refused is passed over."""

    def controller(key: str, chart: KnownChart, own: ControllerSpec, account: str) -> Tenant:
        return Tenant((key,), own.namespace, chart.labels, account, own.mode)

    def addon(key: str, has_role: object, mode: Mode | None = None) -> Tenant:
        name = ADDON_OF[key]
        return Tenant((key,), name, pod_labels(name), name if has_role else None, mode)

    with suppress(Unreadable):
        if (balancer := spec.load_balancer_controller) and installs_load_balancer_controller(spec):
            yield controller(
                "load_balancer_controller", LOAD_BALANCER_CONTROLLER, balancer, balancer.service_account
            )
    with suppress(Unreadable):
        if scaler := spec.cluster_autoscaler:
            yield controller("cluster_autoscaler", CLUSTER_AUTOSCALER, scaler, scaler.service_account)
    with suppress(Unreadable):
        if spec.external_dns:
            yield addon("external_dns", True, spec.external_dns.mode)
    with suppress(Unreadable):
        if certs := spec.cert_manager:
            yield addon("cert_manager", certs.zones or certs.role_arn is not None, "pod_identity")
    with suppress(Unreadable):
        if spec.metrics_server:
            yield addon("metrics_server", False)._replace(namespace="kube-system")
    with suppress(Unreadable):
        for key, chart in spec.charts.items():
            with suppress(Unreadable):
                account = (chart.service_account or key) if chart.has_role else None
                yield Tenant(("charts", key), chart.namespace, pod_labels(key), account, chart.mode)


def node_taints(spec: ClusterSpec) -> list[list[str]]:
    """For each source of Linux nodes, the keys of the taints that keep pods off them."""

    def keys(taints: list[TaintSpec]) -> list[str]:
        return [taint.key for taint in taints if taint.effect != "PreferNoSchedule" and not _lifted(taint)]

    built_in = spec.auto_mode.node_pools if spec.auto_mode else []
    return [
        *[[]] * nodes_join_from_elsewhere(spec),
        *([CRITICAL] if pool == "system" else [] for pool in built_in),
        *(keys(group.taints) for _, group in sorted(running_linux_groups(spec).items())),
        *(keys(pool.taints) for _, pool in sorted(spec.node_pools.items())),
    ]


def _lifted(taint: TaintSpec) -> bool:
    return taint.key.endswith("not-ready") or taint.key.startswith("startup-taint.")


def tolerations(spec: ClusterSpec) -> list[dict[str, str]]:
    """If all nodes have taints, what lets a controller onto those that are meant for it, or the first."""
    taints = node_taints(spec)
    if not taints or not all(taints):
        return []
    keys = [CRITICAL] if [CRITICAL] in taints else [CRITICAL, *taints[0]]
    return [{"key": key, "operator": "Exists"} for key in dict.fromkeys(keys)]
