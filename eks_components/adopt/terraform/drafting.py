"""Draft a spec until its checks and its plan accept it.

AWS takes some settings that a spec may not have. Each draft does without those that an earlier one had.
"""

from eks_components.adopt.draft import Tree, to_yaml
from eks_components.adopt.terraform.cluster import draft_spec
from eks_components.adopt.terraform.findings import Finding
from eks_components.adopt.terraform.pins import PLATFORM, pin
from eks_components.adopt.terraform.state import Resource, State
from eks_components.adopt.terraform.takeover import Takeover
from eks_components.errors import KeyPath, dotted_key
from eks_components.spec import parse_spec
from eks_components.spec.error import SpecError

# Settings of a group that it can do without: their arguments then differ from the state, and so are pinned.
_PINNABLE = {
    "bottlerocket_settings",
    "cpu",
    "disk",
    "disk_gb",
    "efa",
    "efa_ip_cards",
    "efa_only",
    "enclaves",
    "instance_requirements",
    "kubelet",
    "labels",
    "lifecycle_hooks",
    "max_pods",
    "max_unavailable",
    "metadata",
    "os_variant",
    "placement",
    "repair",
    "resource_tags",
    "security_group_ids",
    "security_group_rules",
    "spot",
    "ssh_key",
    "tags",
    "taints",
    "timeouts",
    "update_strategy",
    "volumes",
    "warm_pool",
}
_IN_USER_DATA = ("bottlerocket_settings", "kubelet", "max_pods")


def accepted_draft(state: State, cluster: Resource) -> tuple[Takeover, Tree, list[Finding]]:
    """Raises `SpecError` if what is refused cannot be done without."""
    declined: dict[KeyPath, str] = {}
    while True:
        takeover = Takeover(state, cluster, declined)
        spec = draft_spec(takeover)
        for part, why in declined.items():
            if part[0] == "node_groups":
                spec["node_groups"][part[1]].pop(part[2], None)
                takeover.notes.append(f"{dotted_key(part)} is pinned, and no setting: {why}")
                takeover.unconverted += [f"{part[1]}: {part[2]}"] if part[2] in _IN_USER_DATA else []
        try:
            model = parse_spec(to_yaml(spec | {"imports": {"eks.Cluster": takeover.name}}))
            sections, findings = pin(takeover, model)
            return takeover, spec | sections, findings
        except SpecError as error:
            parts = {_optional_part(spec, problem.path): problem.message for problem in error.problems}
            if not (new := {part: why for part, why in parts.items() if part and part not in declined}):
                raise
            declined |= new


def _optional_part(spec: Tree, path: KeyPath) -> KeyPath:
    """The part of the spec around `path` that a takeover can do without, if there is one."""
    name, *rest = dotted_key(path).split(".")
    if (key := name.removeprefix(f"{PLATFORM}-")) != name and key in spec.get("node_groups", ()):
        path = ("node_groups", key, *rest)  # A plan names a group as its component does.
    match path:
        case ("node_groups", _, setting, *_) if setting in _PINNABLE:
            return path[:3]
        case ("addons", _, "identity", *_):
            return path[:3]
        case ("capabilities" | "workload_identities", _, *_):
            return path[:2]
        case ("karpenter" | "hybrid_nodes", *_):
            return path[:1]
    return ()
