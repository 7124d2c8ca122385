"""Settings of a cluster that its other settings leave with nothing to do. Those of a group are in `scope`."""

from eks_components.errors import Problem
from eks_components.spec.addons import usual_namespace
from eks_components.spec.checks.common import Checks, Found, field_of_each, no_effect, value_or
from eks_components.spec.cluster import ClusterSpec, ControlPlaneSpec
from eks_components.spec.defaults import DEFAULTS, FOR_REMOVED_GROUPS
from eks_components.spec.derived import as_written
from eks_components.spec.drafts import under
from eks_components.spec.iam import AddonIdentitySpec
from eks_components.spec.scheduling import auto_mode_alone

checks = Checks()


@checks.of(ControlPlaneSpec)
def only_nodes_have_default_rules(spec: ControlPlaneSpec) -> Found:
    if spec.security_group:
        reason = (
            "on the control plane's group, which has none. Remove it, or move it to `node_security_group`."
        )
        yield from under(("security_group",), no_effect(spec.security_group, "default_rules", reason))


@checks.of(ClusterSpec)
def defaults_have_a_group(spec: ClusterSpec) -> Found:
    written = as_written(spec).get(DEFAULTS) or {}
    if not spec.node_groups and any(v is not None for k, v in written.items() if k not in FOR_REMOVED_GROUPS):
        yield Problem((DEFAULTS,), "has no effect with no `node_groups`. Remove it, or add a group.")


@checks.of(ClusterSpec)
def auto_mode_alone_takes_no_other_cni(spec: ClusterSpec) -> Found:
    if auto_mode_alone(spec):
        yield from no_effect(spec, "cni", "on Auto Mode's nodes, which run only their own. Remove it.")


@checks.of(AddonIdentitySpec)
def a_role_for_pods_has_no_default_policies(identity: AddonIdentitySpec) -> Found:
    """Except the one that lets it assume `target_role_arn`."""
    if identity.role_arn is None and value_or(identity, "target_role_arn", None) is None:
        reason = "on a role for pods, which gets only the policies that you list. Remove it."
        yield from under(("role",), no_effect(identity.role, "default_policies", reason))


@checks.of(ClusterSpec)
def pod_identity_uses_the_namespace_of_the_addon(spec: ClusterSpec) -> Found:
    for path, identity in field_of_each(spec, "addons", "identity"):
        addon = spec.addons[str(path[1])]
        home = None if addon.namespace else usual_namespace(str(path[1]))
        if home and identity and identity.mode == "pod_identity" and identity.namespace != home:
            reason = f"with Pod Identity, where EKS uses the add-on's own ({home}). Remove it."
            yield from under(path, no_effect(identity, "namespace", reason))
