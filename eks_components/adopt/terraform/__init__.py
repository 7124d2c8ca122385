"""A Terraform state as a spec that imports one of its clusters.

Resources are found by the ids and ARNs with which they refer to each other, never by module
address, so every release of a module and plain resources are read alike.
"""

from dataclasses import dataclass
from pathlib import Path

from eks_components.adopt.draft import Tree, to_yaml
from eks_components.adopt.terraform.report import report
from eks_components.adopt.terraform.state import read_state
from eks_components.adopt.terraform.takeover import Takeover, choose_cluster
from eks_components.errors import InputError
from eks_components.spec import ClusterSpec, parse_spec
from eks_components.spec.error import SpecError

_SECTIONS = {
    "overrides": "Existing values that no setting gives. An override wins over a later edit of any setting.",
    "keep": "These arguments keep the value that they have in AWS, so that no node is rolled. An edit that\n"
    "would change one is refused; delete the argument here when you want the library's value.",
    "imports": "Delete this section once `pulumi up` has succeeded. "
    "While it stands, nothing in it can be replaced.",
}

# Settings of a group that it can do without: their arguments then differ from the state, and so are pinned.
_PINNABLE = {
    "disk",
    "disk_gb",
    "labels",
    "max_pods",
    "max_unavailable",
    "metadata",
    "os_variant",
    "resource_tags",
    "security_group_ids",
    "spot",
    "ssh_key",
    "tags",
    "taints",
    "volumes",
}


@dataclass(frozen=True)
class Adoption:
    spec: Tree
    text: str
    report: str


def adopt(path: Path, cluster: str | None = None) -> Adoption:
    """`cluster` is a name, ARN or address. Raises `InputError` if the state is not sound or not clear."""
    state = read_state(path)
    takeover = Takeover(state, choose_cluster(state, cluster))

    # These load the cloud SDK, which a refused file should not wait for.
    from eks_components.adopt.terraform.cluster import draft_spec
    from eks_components.adopt.terraform.pins import pin

    spec = draft_spec(takeover)
    try:
        spec |= pin(takeover, _checked(takeover, spec))
    except SpecError as error:
        lines = [f"  {problem.key}: {problem.message}" for problem in error.problems]
        raise InputError(
            "\n".join([f"{path}: no spec can describe {takeover.name} as it is:", *lines])
        ) from None
    for section, text in _SECTIONS.items():
        takeover.comment(section, text=text)
    return Adoption(spec, to_yaml(spec, takeover.comments), report(takeover))


def _checked(takeover: Takeover, spec: Tree) -> ClusterSpec:
    """`spec` as a model, less the group settings that AWS once took but a spec may not have."""
    as_adopted = {"imports": {"eks.Cluster": takeover.name}}
    try:
        return parse_spec(to_yaml(spec | as_adopted))
    except SpecError as error:
        for problem in error.problems:
            match problem.path:
                case ("node_groups", key, setting, *_) if setting in _PINNABLE:
                    spec["node_groups"][key].pop(setting, None)
                    takeover.notes.append(
                        f"node_groups.{key}.{setting} is pinned, and no setting: {problem.message}"
                    )
    return parse_spec(to_yaml(spec | as_adopted))
