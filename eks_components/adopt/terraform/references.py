"""Which resources of a state name which."""

import re
from collections.abc import Container, Iterable

from eks_components.adopt.terraform.harmless import leaves
from eks_components.adopt.terraform.state import Resource, State

_ID = re.compile(r"arn:[\w-]+:[\w+=.@:/-]+|\b[a-z]+-[0-9a-f]{8,32}\b")
_KEY = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\balias/[\w/-]+")
# The attributes, at any depth, that hold a name in place of an id.
_BY_NAME = re.compile(r"(^|[._])(roles?|instance_profile|launch_configuration|launch_template)([._]name)?$")
# What stands between a machine and its role or security groups.
_IN_BETWEEN = ("aws_launch_template", "aws_launch_configuration", "aws_iam_instance_profile")


def identifiers(resources: Iterable[Resource]) -> set[str]:
    """Ids and ARNs. The id of a role, an instance profile or a launch configuration is its name."""
    values = (resource.values.get(key) for resource in resources for key in ("id", "arn"))
    return {value for value in values if isinstance(value, str) and value}


def references(resources: Iterable[Resource], without: Container[str] = ()) -> set[str]:
    """The ids, ARNs and names that they hold, but for those in the attributes `without`."""
    found: set[str] = set()
    for resource in resources:
        values = {key: value for key, value in resource.whole.items() if key not in without}
        for path, text in leaves(values):
            if isinstance(text, str):
                found.update(id_.rstrip(":") for id_ in _ID.findall(text))
                found.update(_KEY.findall(_ID.sub(" ", text)), [text] if _BY_NAME.search(path) else [])
    return found


def used_by(state: State, users: list[Resource]) -> set[Resource]:
    """The resources that `users` name, themselves or through a template and an instance profile."""
    used: set[Resource] = set()
    while users:
        named = references(users)
        reached = [r for r in state.resources if r not in used and identifiers([r]) & named]
        used.update(reached)
        users = [resource for resource in reached if resource.type in _IN_BETWEEN]
    return used
