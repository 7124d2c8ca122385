"""What to do next: the order of the steps, what stays with Terraform, and how to release the rest."""

import shlex

from eks_components.adopt.terraform.references import identifiers, references
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Takeover


def report(takeover: Takeover) -> str:
    adopted = takeover.adopted
    taken = set(adopted)
    left = [resource for resource in takeover.state.resources if resource.managed and resource not in taken]
    linked = _linked(takeover, left)
    sections = [
        [
            f"The spec takes over {len(adopted)} resources of {takeover.name}. Next:",
            f"  1. Put it in a stack whose aws:region is {takeover.region}, and run `pulumi up`.",
            "     It must show imports and creates, and no replacement or deletion.",
            "  2. Delete its `imports` section, and run `pulumi up` again.",
            "  3. Release the resources with the lines below, and delete their Terraform code.",
        ],
        _section("Notes:", takeover.notes),
        _section(
            "Not copied, as these may hold a secret. They stay in AWS as they are:",
            list(dict.fromkeys(takeover.uncopied)),
        ),
        _section(
            "Left behind, and linked to the cluster. Do not destroy these: release them if their code goes.",
            [_line(takeover, resource) for resource in left if resource in linked],
        ),
        _section("Left behind:", [resource.address for resource in left if resource not in linked]),
        _section(
            "Left behind by an interrupted apply, for Terraform to destroy first:", takeover.state.deposed
        ),
        [
            "These lines make Terraform forget the adopted resources. They destroy nothing.",
            *(f"terraform state rm {shlex.quote(resource.address)}" for resource in adopted),
        ],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _section(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []


def _line(takeover: Takeover, resource: Resource) -> str:
    reason = "something else uses it too" if resource in takeover.shared else takeover.reasons.get(resource)
    return f"{resource.address}: {reason}" if reason else resource.address


def _linked(takeover: Takeover, left: list[Resource]) -> set[Resource]:
    """Those that an adopted resource names, and those that name an adopted one."""
    adopted = takeover.adopted
    named, ours = references(adopted), identifiers(adopted)
    ours.add(takeover.primary_security_group_id or takeover.name)
    return {
        resource
        for resource in left
        if resource in takeover.reasons
        or identifiers([resource]) & named
        or references([resource]) & ours
        or resource.values.get("cluster_name") == takeover.name
    }
