"""Checks of EKS Capabilities."""

from eks_components.errors import Problem
from eks_components.spec.access import short_policy_name
from eks_components.spec.capabilities import POLICIES_FROM_EKS, CapabilitiesSpec, CapabilitySpec
from eks_components.spec.checks.common import Checks, Found, field_of_each, no_effect, principal, repeats
from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.drafts import under

checks = Checks()

NEEDS_ENTRIES = (
    "EKS gives a capability an access entry, and a cluster in CONFIG_MAP mode has none. "
    "Deploy `auth_mode: API_AND_CONFIG_MAP` first."
)
_OF_EKS = {name for names in POLICIES_FROM_EKS.values() for name in names}


@checks.of(CapabilitySpec)
def each_access_policy_once(own: CapabilitySpec) -> Found:
    named = list(field_of_each(own, "access", "name"))
    yield from repeats(named, "Keep one, with all of the namespaces.", short_policy_name)
    for path, name in named:
        if short_policy_name(name) in _OF_EKS:
            yield Problem(path, f'"{name}" is given by EKS to the capability that needs it. Remove it.')


@checks.of(CapabilitySpec)
def its_role_has_no_default_policies(own: CapabilitySpec) -> Found:
    if own.role_arn is None:
        reason = "on a capability's role, which gets only the policies that you list. Remove it."
        yield from under(("role",), no_effect(own.role, "default_policies", reason))


@checks.of(CapabilitiesSpec)
def names_differ(all_: CapabilitiesSpec) -> Found:
    named = (((key, "name"), own.name or key) for key, own in all_.chosen().items())
    return repeats(named, "Give each capability a name of its own.")


@checks.of(CapabilitiesSpec)
def a_shared_role_gets_its_access_once(all_: CapabilitiesSpec) -> Found:
    roles = (((key, "role_arn"), own.role_arn) for key, own in all_.chosen().items() if own.access)
    return repeats(
        roles, "The role has one access entry, so list all of its `access` in one place.", principal
    )


@checks.of(ClusterSpec)
def eks_can_make_their_entries(spec: ClusterSpec) -> Found:
    entries = {principal(arn) for _, arn in field_of_each(spec, "access_entries", "principal")}
    for key, own in spec.capabilities.chosen().items():
        if spec.auth_mode == "CONFIG_MAP":
            yield Problem(("capabilities", key), NEEDS_ENTRIES)
        elif own.role_arn is not None and principal(own.role_arn) in entries:
            fix = "EKS makes this role's entry, and allows one. Move its policies to `access` here."
            yield Problem(("capabilities", key, "role_arn"), f"is also in `access_entries`. {fix}")
