"""Checks that each controller suits the cluster, has somewhere to run, and can get its role there."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from eks_components.errors import KeyPath, Problem
from eks_components.spec import homes
from eks_components.spec.addons import POD_IDENTITY_AGENT
from eks_components.spec.charts import KNOWN_CHARTS, KnownChart, autoscaler_tag_complaint
from eks_components.spec.checks.common import Checks, Found, field_of_each, no_effect, value_or, wrong
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.compute import KarpenterSpec
from eks_components.spec.controllers import (
    ADDON_OF,
    CertManagerSpec,
    ChartSpec,
    ClusterAutoscalerSpec,
    ExternalDnsSpec,
    LoadBalancerControllerSpec,
    StorageSpec,
    release_complaint,
)
from eks_components.spec.drafts import under
from eks_components.spec.messages import choose, listed, show
from eks_components.spec.scheduling import (
    KARPENTER_LABELS,
    OR_OTHER_NODES,
    fargate_runs,
    nodes_join_from_elsewhere,
    running_linux_groups,
)

checks = Checks()

OF_THE_CHART = "version repository values namespace service_account mode role role_arn"
BUILT_IN = "on Auto Mode, whose controller is built in. Remove it, or set `install: true`."
_CHART_OF: dict[type, KnownChart] = {
    KarpenterSpec: KNOWN_CHARTS["karpenter"],
    LoadBalancerControllerSpec: KNOWN_CHARTS["load_balancer_controller"],
    ClusterAutoscalerSpec: KNOWN_CHARTS["cluster_autoscaler"],
}


def value_at(values: Any, path: KeyPath) -> Any:
    for key in path:
        values = values.get(key) if isinstance(values, Mapping) else None
    return values


@checks.of(KarpenterSpec)
def only_an_installed_karpenter_has_a_chart(karpenter: KarpenterSpec) -> Found:
    if not karpenter.install:
        yield from no_effect(karpenter, "version repository values", "without `install: true`. Add that.")


@checks.of(*_CHART_OF)
def values_keep_the_service_account(controller: Any) -> Found:
    path = (*_CHART_OF[type(controller)].account, "name")
    name = value_at(controller.values, path)
    if name is not None and name != controller.service_account:
        fix = "Remove it, and set `service_account` instead."
        yield Problem(("values", *path), f"{show(name)} is not the account that gets the role. {fix}")


@checks.of(ClusterSpec)
def a_built_in_controller_has_no_chart(spec: ClusterSpec) -> Found:
    controller = spec.load_balancer_controller
    if controller and not homes.installs_load_balancer_controller(spec):
        fix = "would leave the class `alb` with no controller. Remove it, or turn on `auto_mode`."
        found = (
            no_effect(controller, OF_THE_CHART, BUILT_IN)
            if spec.auto_mode
            else [wrong(controller, "install", fix)]
        )
        yield from under(("load_balancer_controller",), found)


@checks.of(ClusterSpec)
def chart_versions_suit_the_cluster(spec: ClusterSpec) -> Found:
    """A version that the stack remembers is judged by its guard."""
    for key, controller in homes.installed(spec).items():
        chart = KNOWN_CHARTS[key]
        version = controller.version or chart.default
        if complaint := chart.complaint(version, spec.version):
            yield Problem((key, "version") if controller.version else (key,), f"{show(version)} {complaint}")


@checks.of(ClusterSpec)
def the_autoscaler_matches_the_cluster(spec: ClusterSpec) -> Found:
    tag = value_at(spec.cluster_autoscaler and spec.cluster_autoscaler.values, ("image", "tag"))
    if complaint := autoscaler_tag_complaint(tag, spec.version):
        yield Problem(("cluster_autoscaler", "values", "image", "tag"), f"{show(tag)} {complaint}")


@checks.of(ClusterSpec)
def the_autoscaler_has_a_group(spec: ClusterSpec) -> Found:
    if spec.cluster_autoscaler and not (spec.node_groups or spec.other_nodes):
        fix = "Add one, or remove it: it does not scale `node_pools` or Fargate."
        yield Problem(("cluster_autoscaler",), f"it has no node group to scale. {fix}")


def unreachable_image(chart: KnownChart, values: Any) -> Found:
    if value_at(values, chart.image) is None:
        yield Problem(
            ("values",),
            "nodes with no way to the internet cannot pull its image. Copy that to your ECR, and name the "
            f"copy in `{'.'.join(chart.image)}` here.",
        )


@checks.of(ClusterSpec)
def images_can_be_pulled(spec: ClusterSpec) -> Found:
    no_nat = spec.network.vpc_id is None and spec.network.nat == "none"
    if no_nat or (spec.karpenter and spec.karpenter.isolated):
        for key, controller in homes.installed(spec).items():
            yield from under((key,), unreachable_image(KNOWN_CHARTS[key], controller.values))


@checks.of(ClusterSpec)
def each_has_somewhere_to_run(spec: ClusterSpec) -> Found:
    for tenant in homes.tenants(spec):
        if not (homes.node_taints(spec) or tenant.on_fargate(spec)):
            fix = f"Add a Linux group with nodes, a node pool, or a Fargate profile for {tenant.namespace}."
            yield Problem(tenant.path, f"its pods have nowhere to run. {fix} {OR_OTHER_NODES}")


@checks.of(ClusterSpec)
def karpenter_does_not_count_on_empty_auto_mode(spec: ClusterSpec) -> Found:
    karpenter, auto_mode = spec.karpenter, spec.auto_mode
    if karpenter and karpenter.install and auto_mode and not auto_mode.node_pools:
        has_nodes = running_linux_groups(spec) or nodes_join_from_elsewhere(spec)
        if not (has_nodes or fargate_runs(spec, karpenter.namespace, KARPENTER_LABELS)):
            fix = "Set `auto_mode.node_pools: [system]`, or add a Linux group with nodes."
            yield Problem(("karpenter",), f"its controller has nowhere to run. {fix}")


@checks.of(ClusterSpec)
def each_can_get_its_role(spec: ClusterSpec) -> Found:
    agent = spec.addons.get(POD_IDENTITY_AGENT)
    for tenant in (tenant for tenant in homes.tenants(spec) if tenant.account):
        path, mode, on_fargate = tenant.path, tenant.mode(spec), tenant.on_fargate(spec)
        if on_fargate and path == ("cert_manager",):
            yield Problem(path, NO_IRSA_FOR_CERT_MANAGER)
        elif on_fargate and mode == "pod_identity":
            fix = "Remove this, and set `irsa: true`."
            yield Problem((*path, "mode"), f'"pod_identity" does not work on Fargate, where it runs. {fix}')
        elif mode == "irsa" and not spec.irsa:
            why = "`mode: irsa`" if tenant.asked else "on Fargate it uses IRSA, which"
            yield Problem(path, f"{why} needs the OIDC provider of the cluster. Set `irsa: true`.")
        elif mode == "pod_identity" and agent and not agent.enabled and not spec.auto_mode:
            yield Problem(path, f"its role needs the {POD_IDENTITY_AGENT}, which `addons` turns off.")


NO_IRSA_FOR_CERT_MANAGER = (
    "on Fargate its role would need IRSA, which EKS's add-on does not take. Run it on nodes, or install "
    "its chart under `charts` with a `role`."
)


@checks.of(ClusterSpec)
def an_addon_is_listed_once(spec: ClusterSpec) -> Found:
    for key, name in ADDON_OF.items():
        if value_or(spec, key, None) and name in spec.addons:
            fix = f"Move its `version` and `values` to `{key}`, and remove this. The add-on stays."
            yield Problem(("addons", name), f"`{key}` brings this add-on already. {fix}")


@checks.of(ExternalDnsSpec)
def own_flags_keep_the_zones(dns: ExternalDnsSpec) -> Found:
    args = dns.values.get("extraArgs")
    if isinstance(args, Mapping):
        fix = "Write it as a list of flags, such as [--min-ttl=60s]."
        yield Problem(
            ("values", "extraArgs"), f"a mapping would replace the flags that name the zones. {fix}"
        )


@checks.of(CertManagerSpec)
def a_role_for_certificates_has_zones(certs: CertManagerSpec) -> Found:
    if certs.role_arn is not None:
        yield from no_effect(certs, "zones", "with `role_arn`, whose policies are yours. Keep one of them.")
    elif not certs.zones:
        yield from no_effect(certs, "role", "with no `zones`, as no role is made. Add them.")
    elif not certs.role.default_policies:
        yield from no_effect(certs, "zones", "with `default_policies: false`. Keep one of them.")


@checks.of(StorageSpec)
def storage_has_a_driver(storage: StorageSpec) -> Found:
    if not storage.ebs:
        yield from no_effect(storage, "reclaim", "with `ebs: false`. Remove it.")
    if not storage.efs:
        yield from no_effect(storage, "efs_file_system_id", "without `efs: true`. Add that.")


@checks.of(StorageSpec)
def storage_has_something(storage: StorageSpec) -> Found:
    if not (storage.ebs or storage.efs):
        yield wrong(storage, "ebs", "leaves `storage` with nothing to make. Remove it, or add `efs: true`.")


@checks.of(ClusterSpec)
def drivers_have_nodes(spec: ClusterSpec) -> Found:
    for name in homes.drivers(spec):
        if name in spec.addons and not spec.addons[name].enabled:
            yield Problem(("addons", name), "false leaves `storage` with no driver. Remove one of them.")
    if spec.storage and not homes.node_taints(spec):
        fix = f"Add a Linux group with nodes, or a node pool. {OR_OTHER_NODES}"
        yield Problem(("storage",), f"its drivers have no node to run on. Fargate needs none. {fix}")


@checks.of(ChartSpec)
def a_chart_can_be_found(chart: ChartSpec) -> Found:
    if chart.is_local:
        yield from no_effect(chart, "repository version", "on a chart that is a path. Remove it.")
        return
    if chart.chart.startswith("oci://"):
        yield from no_effect(chart, "repository", "on a chart that is an oci:// address. Remove it.")
    elif "/" in chart.chart or chart.repository is None:
        fix = "Give its name with `repository`, an oci:// address, or a path that starts with ./."
        yield wrong(chart, "chart", f"does not say where the chart is. {fix}")
        return
    if chart.version is None:
        yield Problem(("version",), "is missing, so any update could take a newer chart. Add it.")


@checks.of(ChartSpec)
def a_chart_with_no_role_has_no_account(chart: ChartSpec) -> Found:
    if not chart.has_role:
        yield from no_effect(chart, "service_account mode", "with no `role`. Add one, or remove it.")
    elif chart.role_arn is None:
        reason = "on a role for pods, which gets only the policies that you list. Remove it."
        yield from under(("role",), no_effect(chart.role, "default_policies", reason))


def other_account(name: str, chart: ChartSpec) -> Found:
    given = value_at(chart.values, ("serviceAccount", "name"))
    if chart.has_role and given is not None and given != (chart.service_account or name):
        fix = "Set `service_account` to it."
        yield Problem(
            ("values", "serviceAccount", "name"),
            f"{show(given)} is not the account that gets the role. {fix}",
        )


@checks.of(ClusterSpec)
def chart_keys_name_releases(spec: ClusterSpec) -> Found:
    ours = {(own.namespace, KNOWN_CHARTS[key].name): key for key, own in homes.installed(spec).items()}
    for key, chart in spec.charts.items():
        if complaint := release_complaint(key):
            yield Problem(("charts", key), f"{show(key)} names the Helm release, and {complaint}")
        elif other := ours.get((value_or(chart, "namespace", None), key)):
            yield Problem(("charts", key), f"`{other}` installs this release already. Keep one of them.")
        yield from under(("charts", key), other_account(key, chart))


@checks.of(ClusterSpec)
def after_names_other_charts(spec: ClusterSpec) -> Found:
    for path, names in field_of_each(spec, "charts", "after"):
        for index, name in enumerate(names):
            if name not in spec.charts:
                yield Problem((*path, index), f"{show(name)} is not a chart. {choose(name, spec.charts)}")
    try:
        TopologicalSorter({key: value_or(chart, "after", ()) for key, chart in spec.charts.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        yield Problem(("charts", cycle[0], "after"), f"makes a circle: {listed(cycle)}. Remove one link.")
