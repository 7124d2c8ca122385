"""Which add-ons of a `ClusterSpec` get their usual role, and how their pods come by it."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal

from eks_components.spec import AddonIdentitySpec, AddonSpec, ClusterSpec, RoleSpec
from eks_components.spec.addons import ON_EVERY_NODE, POD_IDENTITY_AGENT, USUAL_ROLES
from eks_components.spec.scheduling import where_pod_identity_fails

Mode = Literal["pod_identity", "irsa"]

# Where an add-on's credentials come from. Stacks store these words.
DEFAULT, ADOPTED, WORKLOAD, OWN = "default", "adopted", "workload", "own"
_ROLE_ARGUMENTS = {"service_account_role_arn", "pod_identity_associations"}


def service_account(name: str, addon: AddonSpec) -> tuple[str, str]:
    """The namespace and name of the one that needs the add-on's usual role."""
    usual, account, _ = USUAL_ROLES[name]
    return addon.namespace or usual, account


def usual_identity(addon: str, mode: Mode, namespace: str | None = None) -> AddonIdentitySpec:
    usual, account, policy = USUAL_ROLES[addon]
    role = RoleSpec(policies={"usual": policy})
    return AddonIdentitySpec(namespace=namespace or usual, service_account=account, mode=mode, role=role)


def names_a_role(values: Any) -> bool:
    """Whether an add-on's values annotate its service account for IRSA."""
    return isinstance(values, Mapping) and (
        "eks.amazonaws.com/role-arn" in values or any(map(names_a_role, values.values()))
    )


def sources(spec: ClusterSpec) -> dict[str, str]:
    return {
        name: _source(spec, name)
        for name, addon in spec.addons.items()
        if addon.enabled and name in USUAL_ROLES
    }


def _source(spec: ClusterSpec, name: str) -> str:
    addon, address = spec.addons[name], f"eks.Addon/{name}"
    if address in spec.imports:
        return ADOPTED
    overridden = (values for pattern, values in spec.overrides.items() if fnmatchcase(address, pattern))
    arguments = {*spec.keep.get(address, ()), *(key for values in overridden for key in values)}
    modes = {
        identity.mode
        for identity in spec.workload_identities.values()
        if (identity.namespace, identity.service_account) == service_account(name, addon)
    }
    has_one = addon.identity or arguments & _ROLE_ARGUMENTS or names_a_role(addon.values) or "irsa" in modes
    return OWN if has_one or not addon.default_role else WORKLOAD if modes else DEFAULT


def mode(spec: ClusterSpec, name: str) -> Mode | None:
    """None if neither way would work."""
    agent = spec.addons.get(POD_IDENTITY_AGENT)
    has_agent = agent is None or agent.enabled or spec.auto_mode
    namespace, _ = service_account(name, spec.addons.get(name, AddonSpec()))
    if has_agent and (name in ON_EVERY_NODE or not where_pod_identity_fails(spec, namespace)):
        return "pod_identity"
    return "irsa" if spec.irsa else None


def pods_can_use_the_node_role(spec: ClusterSpec) -> bool:
    """If so, a running add-on may rely on permissions that its usual role would not have."""
    return any(
        group.metadata.hop_limit > 1 or not group.metadata.require_tokens or group.launch_template
        for group in spec.node_groups.values()
    )
