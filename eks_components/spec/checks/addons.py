"""Checks that each add-on exists, has somewhere to run, and that nodes get a network."""

from eks_components.errors import KeyPath, Problem
from eks_components.spec.addon_values import clashes, cni_needs
from eks_components.spec.addons import CORE_ADDONS, EARLY_ADDONS, USUAL_ROLES, AddonSpec, name_complaint
from eks_components.spec.checks.common import Checks, Found, each, is_adopted, no_effect, wrong
from eks_components.spec.cluster import ClusterSpec, ControlPlaneSpec
from eks_components.spec.drafts import readable, under
from eks_components.spec.messages import show
from eks_components.spec.scheduling import OR_OTHER_NODES, auto_mode_alone, has_compute, why_no_node_runs_dns

checks = Checks()


@checks.of(AddonSpec)
def disabled_addon_has_no_settings(addon: AddonSpec) -> Found:
    if not addon.enabled:
        reason = "with `enabled: false`. Remove one of them."
        yield from no_effect(
            addon, "version namespace values conflicts keep identity default_role tags", reason
        )


@checks.of(AddonSpec)
def its_identity_is_in_its_namespace(addon: AddonSpec) -> Found:
    if addon.namespace and addon.identity and addon.identity.namespace != addon.namespace:
        fix = f"Set it to {addon.namespace}, where the add-on's service account is."
        yield from under(("identity",), [wrong(addon.identity, "namespace", f"is not the add-on's. {fix}")])


def misplaced(name: str, addon: AddonSpec) -> Found:
    if name in CORE_ADDONS and addon.namespace not in (None, "kube-system"):
        yield wrong(
            addon, "namespace", f"would move {name} from where nodes and pods look for it. Remove it."
        )


@checks.of(ClusterSpec)
def core_addons_stay_in_kube_system(spec: ClusterSpec) -> Found:
    for name, addon in spec.addons.items():
        yield from under(("addons", name), readable(misplaced(name, addon)))


@checks.of(ClusterSpec)
def only_a_usual_role_is_declined(spec: ClusterSpec) -> Found:
    for name, addon in spec.addons.items():
        if addon.enabled and (addon.identity or name not in USUAL_ROLES):
            reason = "with `identity`" if addon.identity else "on an add-on that gets no role by default"
            yield from under(("addons", name), no_effect(addon, "default_role", f"{reason}. Remove it."))


@checks.of(ClusterSpec)
def cni_values_undo_no_setting(spec: ClusterSpec) -> Found:
    if cni := spec.addons.get("vpc-cni"):
        needs = cni_needs(
            prefixes=spec.prefix_delegation,
            custom_networking=bool(spec.network.pod_cidr) or spec.network.pod_subnet_ids is not None,
            ipv6=spec.ip_family == "ipv6",
            windows=any(group.os == "windows" for group in spec.node_groups.values()),
        )
        yield from under(("addons", "vpc-cni"), clashes(cni.values, needs))


@checks.of(ClusterSpec)
def dns_values_keep_it_on_fargate(spec: ClusterSpec) -> Found:
    dns = spec.addons.get("coredns")
    if dns and spec.fargate_profiles and not spec.node_groups and why_no_node_runs_dns(spec):
        needs: dict[KeyPath, str] = {("computeType",): "a cluster with only Fargate"}
        yield from under(("addons", "coredns"), clashes(dns.values, needs, "Fargate"))


@checks.of(ClusterSpec)
def addon_names_are_plausible(spec: ClusterSpec) -> Found:
    for name in spec.addons:
        if complaint := name_complaint(name):
            yield Problem(("addons", name), f"{show(name)} {complaint}")


@checks.of(ClusterSpec)
def listed_addons_have_compute(spec: ClusterSpec) -> Found:
    """The provider would wait 20 minutes for pods that cannot start, and then fail."""
    for path, enabled in each(spec, "addons", lambda addon: addon.enabled):
        name = str(path[-1])
        if not enabled or name in EARLY_ADDONS or name_complaint(name) or is_adopted(spec):
            continue
        if not has_compute(spec):
            fix = f"Add a node group, a Fargate profile or `auto_mode`, or remove it. {OR_OTHER_NODES}"
            yield Problem(path, f"{show(name)} would never turn active with nothing to run on. {fix}")
        elif name == "coredns" and not spec.fargate_profiles and (reason := why_no_node_runs_dns(spec)):
            fix = "Add a Linux group with nodes and no taints, or give it `tolerations` in `values`."
            yield Problem(path, f'"coredns" would never turn active: {reason}. {fix}')


def _vpc_cni_is_off(spec: ControlPlaneSpec) -> bool:
    return isinstance(spec, ClusterSpec) and "vpc-cni" in spec.addons and not spec.addons["vpc-cni"].enabled


@checks.of(ClusterSpec)
def nodes_have_a_cni(spec: ClusterSpec) -> Found:
    """An adopted cluster may have the CNI that EKS once installed unasked."""
    has_nodes = spec.node_groups or spec.karpenter
    if has_nodes and _vpc_cni_is_off(spec) and spec.cni == "vpc-cni" and not is_adopted(spec):
        fix = "Remove this, or set `cni: other` and install one yourself."
        yield Problem(
            ("addons", "vpc-cni"), f"false leaves nodes with no network, so none turns Ready. {fix}"
        )


@checks.of(ControlPlaneSpec)
def cni_settings_need_the_vpc_cni(spec: ControlPlaneSpec) -> Found:
    if spec.cni == "other" or _vpc_cni_is_off(spec):
        reason = "without the `vpc-cni` add-on, which it configures. Remove it, or use that add-on."
        yield from no_effect(spec, "prefix_delegation", reason)
        yield from under(("network",), no_effect(spec.network, "pod_subnet_ids", reason))


@checks.of(ClusterSpec)
def auto_mode_alone_has_its_own_cni(spec: ClusterSpec) -> Found:
    if auto_mode_alone(spec) and "vpc-cni" not in spec.addons and spec.cni == "vpc-cni":
        reason = (
            "on Auto Mode's nodes, which a NodeClass configures. Remove it, or list `vpc-cni` in `addons`."
        )
        yield from no_effect(spec, "prefix_delegation", reason)
        yield from under(("network",), no_effect(spec.network, "pod_subnet_ids", reason))
