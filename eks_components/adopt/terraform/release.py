"""The blocks by which Terraform and OpenTofu forget what was adopted, and destroy none of it.

A `removed` block names a resource or a module whose code is gone, and takes no instance key. So one instance
of several is first moved to an address of its own.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

from eks_components.adopt.terraform.references import identifiers, references
from eks_components.adopt.terraform.sharing import IN_KUBERNETES, ONLY_IN_TERRAFORM
from eks_components.adopt.terraform.state import INSTANCE_KEY, Resource, without_keys
from eks_components.adopt.terraform.takeover import Takeover
from eks_components.errors import InputError
from eks_components.render.names import digest

_MODULE = rf"module\.[\w-]+(?:{INSTANCE_KEY})?\."
_ADDRESS = re.compile(rf"((?:{_MODULE})*)[\w-]+\.[\w-]+(?:{INSTANCE_KEY})?")
# The types that modules for EKS make. A module with any other, such as a VPC or a database, has other jobs.
_OF_A_CLUSTER = (
    "aws_autoscaling_",
    "aws_cloudwatch_",
    "aws_ec2_tag",
    "aws_eks_",
    "aws_iam_",
    "aws_kms_",
    "aws_launch_",
    "aws_placement_group",
    "aws_rolesanywhere_",
    "aws_security_group",
    "aws_sqs_",
    "aws_vpc_security_group_",
    *IN_KUBERNETES,
    *ONLY_IN_TERRAFORM,
)


@dataclass(frozen=True)
class Release:
    code: list[str]  # The modules and resources whose code the user deletes.
    forgotten: set[Resource]  # All that is in them, adopted or not.
    text: str


def release(takeover: Takeover) -> Release:
    managed = [resource for resource in takeover.state.resources if resource.managed]
    within: dict[str, list[Resource]] = defaultdict(list)
    for resource in managed:
        for place in (*_modules(resource), resource.address):
            within[place].append(resource)
    adopted = set(takeover.adopted)
    whole = {
        module
        for module in {module for resource in adopted for module in _modules(resource)}
        if _goes_whole(takeover, within[module], adopted)
    }
    units = {next((m for m in _modules(r) if m in whole), r.address): r for r in adopted}
    forgotten = {resource for unit in units for resource in within[unit]}
    staying = {without_keys(place) for place, inside in within.items() if not forgotten.issuperset(inside)}
    code = sorted({unit if without_keys(unit) in staying else without_keys(unit) for unit in units})
    blocks = []
    for place in code:
        if without_keys(place) in staying:
            kind = units[place].type if place == units[place].address else "module"
            own = f"{kind}.released_{digest(place, length=10)}"
            blocks += [f"moved {{\n  from = {place}\n  to   = {own}\n}}", _removed(own)]
        else:
            blocks.append(_removed(place))
    head = "# These need Terraform 1.7 or OpenTofu 1.10. Delete them once they have been applied."
    return Release(code, forgotten, "\n\n".join([head, *blocks]) + "\n")


def _removed(address: str) -> str:
    return f"removed {{\n  from = {address}\n  lifecycle {{\n    destroy = false\n  }}\n}}"


def _modules(resource: Resource) -> list[str]:
    """The instances of modules that it is in, from the outermost."""
    match = _ADDRESS.fullmatch(resource.address)
    if match is None:
        raise InputError(
            f"{resource.place!r} is no address of Terraform's. The file is damaged: pull it again."
        )
    return [match[1][: step.end() - 1] for step in re.finditer(_MODULE, match[1])]


def _goes_whole(takeover: Takeover, inside: list[Resource], adopted: set[Resource]) -> bool:
    """Nobody can delete one resource from a published module. But the user's own may hold much else."""
    left = [r for r in inside if r not in adopted and not r.type.startswith(ONLY_IN_TERRAFORM)]
    if any(r.type == "aws_eks_cluster" or not r.type.startswith(_OF_A_CLUSTER) for r in left):
        return False
    if takeover.cluster in inside:
        return True
    ours = [resource for resource in inside if resource in adopted]
    named, names = references(ours), identifiers(ours)
    strangers = [
        resource
        for resource in left
        if not (identifiers([resource]) & named or references([resource]) & names)
        and not resource.type.startswith(IN_KUBERNETES)
    ]
    return len(strangers) <= len(ours)
