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
from eks_components.errors import InputError, KeyPath, SpecError
from eks_components.spec import parse_spec

_SECTIONS: dict[KeyPath, str] = {
    (
        "overrides",
    ): "Existing values that no setting gives. An override wins over a later edit of any setting.",
    (
        "keep",
    ): "These arguments keep the value that they have in AWS, so that no node is rolled. An edit that\n"
    "would change one is refused; delete the argument here when you want the library's value.",
    (
        "imports",
    ): "Delete this section once `pulumi up` has succeeded. While it stands, nothing in it can be replaced.",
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
    from eks_components.adopt.terraform.cluster import SpecBuilder
    from eks_components.adopt.terraform.pins import pin

    spec = SpecBuilder(takeover).build()
    try:
        cluster_import = {"imports": {"eks.Cluster": takeover.name}}  # An adopted cluster is checked as one.
        spec |= pin(takeover, parse_spec(to_yaml(spec | cluster_import)))
    except SpecError as error:
        lines = [f"  {problem.key}: {problem.message}" for problem in error.problems]
        raise InputError(
            "\n".join([f"{path}: no spec can describe {takeover.name} as it is:", *lines])
        ) from None
    return Adoption(spec, to_yaml(spec, takeover.comments | _SECTIONS), report(takeover))
