"""Checks of roles, tags and the identities of pods."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

from eks_components.errors import KeyPath, Problem, dotted_key
from eks_components.spec import homes
from eks_components.spec.addons import ON_EVERY_NODE
from eks_components.spec.base import Settings, sections
from eks_components.spec.checks.common import (
    Checks,
    Found,
    each,
    field_of_each,
    no_effect,
    not_both,
    repeats,
    value_or,
    wrong,
)
from eks_components.spec.cluster import ClusterSpec, ControlPlaneSpec
from eks_components.spec.compute import AutoModeSpec, FargateProfileSpec, KarpenterSpec
from eks_components.spec.drafts import Unreadable, accepted
from eks_components.spec.iam import (
    AddonIdentitySpec,
    ManagedPolicySpec,
    RoleChoice,
    RoleSpec,
    WorkloadIdentitySpec,
)
from eks_components.spec.messages import show
from eks_components.spec.node_group import NodeGroupSpec
from eks_components.spec.outputs import is_output
from eks_components.spec.scheduling import (
    KARPENTER_LABELS,
    OR_OTHER_NODES,
    USE_IRSA,
    fargate_runs,
    where_pod_identity_fails,
)

checks = Checks()

_WRITE_A_POLICY = 'Write {Version: "2012-10-17", Statement: [...]}.'
_NOT_IN_IAM_TAGS = re.compile(r"[^\w\s.:/=+@-]")


@checks.of(RoleSpec, ManagedPolicySpec)
def one_role_name(role: RoleSpec | ManagedPolicySpec) -> Found:
    return not_both(role, "name", "name_prefix")


@checks.of(RoleSpec)
def each_policy_once(role: RoleSpec) -> Found:
    def policy(value: object) -> object:
        return re.sub(r"^arn:[\w-]+:iam::aws:policy/", "", value) if isinstance(value, str) else id(value)

    fix = "Keep one: removing either later would detach the policy."
    return repeats(each(role, "policies", lambda value: value), fix, policy)


@checks.of(RoleSpec)
def inline_policies_have_statements(role: RoleSpec) -> Found:
    managed = field_of_each(role, "managed_policies", "document")
    for path, document in (*each(role, "inline_policies", dict), *managed):
        if not document.get("Statement"):
            yield Problem(path, f"{show(document)} is not a policy document. {_WRITE_A_POLICY}")


@checks.of(RoleChoice, AutoModeSpec, ControlPlaneSpec)
def own_role_is_not_configured(owner: RoleChoice | AutoModeSpec | ControlPlaneSpec) -> Found:
    if owner.role_arn is not None:
        yield from no_effect(owner, "role", "with `role_arn`, as no role is made. Keep one of them.")


@checks.of(RoleSpec, ControlPlaneSpec, NodeGroupSpec, FargateProfileSpec)
def tags_suit_iam(owner: RoleSpec | ControlPlaneSpec | NodeGroupSpec | FargateProfileSpec) -> Found:
    """EC2 takes any character in a tag, but these tags reach a role too."""
    if value_or(owner, "role_arn", None) is not None:
        return
    for name in ("tags", "resource_tags"):
        for key, value in value_or(owner, name, {}).items():
            for text in (key, value):
                if isinstance(text, str) and (bad := _NOT_IN_IAM_TAGS.search(text)):
                    yield Problem(
                        (name, key),
                        f"{show(text)} has {show(bad[0])} ({unicodedata.name(bad[0], 'unnamed').lower()}), "
                        "which IAM refuses in the role's tags. "
                        "Use letters, digits, spaces and _.:/=+-@.",
                    )


@checks.of(ControlPlaneSpec)
def a_role_name_means_one_role(spec: ControlPlaneSpec) -> Found:
    """Groups, profiles and Karpenter's nodes that name the same role share it. Nothing else can."""
    first: dict[str, tuple[KeyPath, RoleSpec, str | None]] = {}
    for path, owner in sections(spec):
        for field in ("role", "controller_role"):
            role = value_or(owner, field, None)
            if not isinstance(role, RoleSpec) or not (name := value_or(role, "name", None)):
                continue
            here, use = (*path, field, "name"), _shared_use(owner) if field == "role" else None
            there, other, other_use = first.setdefault(name.lower(), (here, role, use))
            if there != here and not (use and use == other_use and _alike(accepted(role), accepted(other))):
                fix = "Rename one. Only nodes of one kind, with equal `role` settings, can share a role."
                yield Problem(here, f"{show(name)} is also at {dotted_key(there)}. {fix}")


def _shared_use(owner: Settings) -> str | None:
    if isinstance(owner, NodeGroupSpec | KarpenterSpec):
        return "windows" if value_or(owner, "os", None) == "windows" else "linux"
    return "fargate" if isinstance(owner, FargateProfileSpec) else None


def _alike(one: object, other: object) -> bool:
    """Equal, as far as can be told before Outputs resolve."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_alike(one[key], other[key]) for key in one)
    return is_output(one) or is_output(other) or one == other


@checks.of(WorkloadIdentitySpec)
def chaining_needs_pod_identity(identity: WorkloadIdentitySpec) -> Found:
    if identity.mode == "irsa":
        reason = "with `mode: irsa`. Use `mode: pod_identity`."
        yield from no_effect(identity, "target_role_arn session_tags session_policy", reason)


@checks.of(WorkloadIdentitySpec)
def a_session_has_a_policy_or_tags(identity: WorkloadIdentitySpec) -> Found:
    if identity.session_policy and identity.mode != "irsa":
        if not identity.session_policy.get("Statement"):
            yield wrong(identity, "session_policy", f"is not a policy document. {_WRITE_A_POLICY}")
        elif identity.session_tags:
            yield Problem(("session_policy",), "EKS takes one only without tags. Set `session_tags: false`.")


def _identities(spec: Settings) -> Iterator[tuple[KeyPath, str, str]]:
    """The path, mode and service account of each identity."""
    for path, section in sections(spec):
        if isinstance(section, AddonIdentitySpec | KarpenterSpec):
            with suppress(Unreadable):
                yield path, section.mode, f"{section.namespace}/{section.service_account}"


@checks.of(ClusterSpec)
def irsa_needs_its_provider(spec: ClusterSpec) -> Found:
    for path, mode, _ in _identities(spec):
        if mode == "irsa" and not spec.irsa:
            fix = "Set `irsa: true`, or use `mode: pod_identity`."
            yield Problem((*path, "mode"), f'"irsa" needs the OIDC provider of the cluster. {fix}')


@checks.of(ClusterSpec)
def one_role_for_a_service_account(spec: ClusterSpec) -> Found:
    """One of each mode is allowed: that is how a workload moves from IRSA to Pod Identity."""
    accounts = [
        ((*path, "service_account"), account) for path, mode, account in _identities(spec) if mode != "irsa"
    ]
    accounts += [
        (tenant.path, f"{tenant.namespace}/{tenant.account}")
        for tenant in homes.tenants(spec)
        if tenant.account and tenant.mode(spec) != "irsa"
    ]
    return repeats(accounts, "EKS allows one association for a service account. Merge their policies.")


@checks.of(ClusterSpec)
def pod_identity_has_its_agent(spec: ClusterSpec) -> Found:
    """The agent runs only on Linux nodes."""
    for path, mode, account in _identities(spec):
        if mode == "irsa" or (path[0] == "addons" and path[1] in ON_EVERY_NODE):
            continue
        namespace = account.partition("/")[0]
        if path == ("karpenter",):
            place = "Fargate" if fargate_runs(spec, namespace, KARPENTER_LABELS) else None
        else:
            place = where_pod_identity_fails(spec, namespace)
        if place:
            reason = f"does not work on {place}, where these pods of {namespace} would run."
            elsewhere = path != ("karpenter",) and not fargate_runs(spec, namespace, {})
            fix = f"{USE_IRSA} {OR_OTHER_NODES}" if elsewhere else USE_IRSA
            yield Problem((*path, "mode"), f'"pod_identity" {reason} {fix}')
