"""Which people get an access entry, and whether the deployer is among those who can call the cluster."""

from collections.abc import Iterator, Mapping
from typing import Any

from pulumi import Output

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import refuse, text, wait
from eks_components.components.iam.principals import full_arn
from eks_components.render import iam, names
from eks_components.render.access import ADMIN, NO_ACCESS, SOME_ACCESS, principal_key
from eks_components.render.transitions import UNKNOWN, Record
from eks_components.spec import AccessEntrySpec, AccessPolicySpec, ControlPlaneSpec

_ADMIN = "AmazonEKSClusterAdminPolicy"
Entries = Mapping[str, AccessEntrySpec]


def entries(spec: ControlPlaneSpec, record: Record, lookups: Lookups) -> dict[str, AccessEntrySpec]:
    """By the key of each entry's resource: its principal where that is known, so it can move in the spec."""
    if spec.auth_mode == "CONFIG_MAP":
        return {}
    asked = list(_wanted(spec, record))
    plain = {at: entry.principal for at, _, entry in asked if isinstance(entry.principal, str)}
    to_look_up = {at: full_arn(at, arn, lookups) for at, arn in plain.items() if arn != record.deployer}
    arns = plain | (wait(to_look_up) or {})
    wanted: dict[str, AccessEntrySpec] = {}
    for place, own_key, entry in asked:
        arn = arns.get(place)
        key = names.arn_key(arn) if arn else own_key
        if arn is None or arn != record.creator:
            if key in wanted and (arn is None or wanted[key].principal != arn):
                refuse(place, f"it and another entry would both be the resource {key}. Give it another key.")
            wanted[key] = entry if arn == plain.get(place) else entry.model_copy(update={"principal": arn})
        elif entry.groups or entry.username or level(entry) != ADMIN:
            refuse(place, f"{arn} created the cluster, so EKS made its entry, as an admin. Remove this one.")
    return wanted


def _wanted(spec: ControlPlaneSpec, record: Record) -> Iterator[tuple[str, str, AccessEntrySpec]]:
    """Each with its place and its key. An explicit entry comes last, and so wins over the default admin's."""
    first = [] if record.deployer == UNKNOWN else [record.deployer]
    for index, admin in enumerate(first if spec.admins is None else spec.admins):
        entry = AccessEntrySpec(principal=admin, policies=[AccessPolicySpec(name=_ADMIN)])
        yield f"admins[{index}]", f"admin-{index + 1}", entry
    yield from ((f"access_entries.{key}", key, entry) for key, entry in spec.access_entries.items())


def level(entry: AccessEntrySpec) -> int:
    if any(iam.access_policy_name(p.name) == _ADMIN and not p.namespaces for p in entry.policies):
        return ADMIN
    return SOME_ACCESS if entry.groups or entry.policies else NO_ACCESS


def callers(entries: Entries, record: Record) -> list[object]:
    """Principals that may be able to edit aws-auth without being listed in it."""
    able = [entry.principal for entry in entries.values() if level(entry)]
    return [*able, record.creator, record.deployer if record.adopted else None]


def way_in(spec: ControlPlaneSpec, entries: Entries) -> Output[str]:
    """A digest of the settings that decide whether a deployer can reach the cluster and is let in."""
    rules = spec.security_group.rules if spec.security_group else {}
    facts = [
        spec.auth_mode,
        dict(spec.endpoint),
        dict(spec.kubeconfig),
        spec.security_group_ids,
        {key: dict(rule) for key, rule in rules.items()},
        {k: [e.principal, level(e), e.groups] for k, e in entries.items() if e.groups or level(e) == ADMIN},
    ]
    return text(facts).apply(names.digest)


def expected(spec: ControlPlaneSpec, record: Record, entries: Entries, lookups: Lookups) -> Output[str]:
    """What the spec gives the identity of the kubeconfig, as `AccessWait` takes it."""
    role_arn, levels = spec.kubeconfig.role_arn, list(map(level, entries.values()))

    def judge(values: list[Any]) -> str:
        caller, principals = values
        granted = dict(zip(map(principal_key, principals), levels, strict=True))
        if record.creator:
            granted[principal_key(record.creator)] = ADMIN
        if spec.kubeconfig.profile and role_arn is None:  # Who that is cannot be told here.
            own = max(granted.values(), default=None)
        else:
            own = granted.get(principal_key(caller))
        return "nothing" if own is None else "admin" if own == ADMIN else "entry"

    principals = [entry.principal for entry in entries.values()]
    return Output.all(lookups.caller if role_arn is None else role_arn, principals).apply(judge)
