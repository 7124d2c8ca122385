"""A Terraform state as a spec that imports one of its clusters.

Resources are found by the ids and ARNs with which they refer to each other, never by module
address, so every release of a module and plain resources are read alike.
"""

from dataclasses import dataclass
from pathlib import Path

from eks_components.adopt.draft import Tree, to_yaml
from eks_components.adopt.terraform.leftovers import leftovers
from eks_components.adopt.terraform.release import release
from eks_components.adopt.terraform.state import read_state
from eks_components.adopt.terraform.takeover import choose_cluster
from eks_components.errors import InputError
from eks_components.spec.error import SpecError

_SECTIONS = {
    "overrides": "Existing values that no setting gives. An override wins over a later edit of any setting.",
    "keep": "These arguments keep the value that they have in AWS, so that no node is rolled. An edit that\n"
    "would change one is refused; delete the argument here when you want the library's value.",
    "omit": "The library would make these, and the cluster never had them. Delete a line to have it made.",
    "imports": "Delete this section once `pulumi up` has succeeded. "
    "While it stands, nothing in it can be replaced.",
}


@dataclass(frozen=True)
class Adoption:
    """Resources are named by their addresses in Terraform."""

    spec: Tree
    text: str
    report: str
    removed: str  # The blocks that make Terraform let go.
    code: list[str]  # What the user deletes, for those blocks to apply.
    adopted: list[str]
    safe: dict[str, str]  # To destroy, each with its reason.
    in_use: dict[str, str]


def adopt(path: Path, cluster: str | None = None) -> Adoption:
    """`cluster` is a name, ARN or address. Raises `InputError` if the state is not sound or not clear."""
    state = read_state(path)
    chosen = choose_cluster(state, cluster)

    # These load the cloud SDK, which a refused file should not wait for.
    from eks_components.adopt.terraform.drafting import accepted_draft
    from eks_components.adopt.terraform.report import report

    try:
        takeover, spec, findings = accepted_draft(state, chosen)
    except SpecError as error:
        lines = [f"  {problem.key}: {problem.message}" for problem in error.problems]
        raise InputError(
            "\n".join([f"{path}: no spec can describe {chosen.text('name')} as it is:", *lines])
        ) from None
    for section, text in _SECTIONS.items():
        takeover.comment(section, text=text)
    released = release(takeover)
    left = leftovers(takeover, released.forgotten)
    return Adoption(
        spec=spec,
        text=to_yaml(spec, takeover.comments),
        report=report(takeover, findings, released, left),
        removed=released.text,
        code=released.code,
        adopted=[resource.address for resource in takeover.adopted],
        safe={resource.address: why for resource, why in left.safe.items()},
        in_use={resource.address: why for resource, why in left.in_use.items()},
    )
