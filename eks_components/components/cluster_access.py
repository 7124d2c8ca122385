"""Which people get an access entry, and whether the deployer is among those who can call the cluster."""

from collections.abc import Iterator

from eks_components.components.outputs import refuse
from eks_components.render import iam, names
from eks_components.render.transitions import UNKNOWN, Record
from eks_components.spec import AccessEntrySpec, AccessPolicySpec, ControlPlaneSpec

_ADMIN = "AmazonEKSClusterAdminPolicy"


def entries(spec: ControlPlaneSpec, record: Record) -> dict[str, AccessEntrySpec]:
    """By the key of each entry's resource: its principal where that is known, so it can move in the spec."""
    if spec.auth_mode == "CONFIG_MAP":
        return {}
    wanted = {}
    for key, entry in _wanted(spec, record):
        principal = entry.principal
        if not isinstance(principal, str):
            wanted[key] = entry
        elif principal != record.creator:
            wanted[names.arn_key(principal)] = entry
        elif entry.groups or entry.username or not _is_admin(entry):
            refuse(
                f"access_entries.{key}",
                f"{principal} created the cluster, so EKS made its entry, as an admin. Remove this one.",
            )
    return wanted


def _wanted(spec: ControlPlaneSpec, record: Record) -> Iterator[tuple[str, AccessEntrySpec]]:
    # An explicit entry comes last, and so wins over the default admin's.
    first = [] if record.deployer == UNKNOWN else [record.deployer]
    for number, admin in enumerate(first if spec.admins is None else spec.admins, 1):
        yield f"admin-{number}", AccessEntrySpec(principal=admin, policies=[AccessPolicySpec(name=_ADMIN)])
    yield from spec.access_entries.items()


def _is_admin(entry: AccessEntrySpec) -> bool:
    return any(iam.access_policy_name(p.name) == _ADMIN and not p.namespaces for p in entry.policies)


def callers(spec: ControlPlaneSpec, record: Record) -> list[object]:
    """Principals that may be able to edit aws-auth without being listed in it."""
    able = [e.principal for e in entries(spec, record).values() if e.groups or e.policies]
    return [*able, record.creator, record.deployer if record.adopted else None]
