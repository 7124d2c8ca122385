"""Which resources of a state name which."""

import json
import re
from collections.abc import Iterable

from eks_components.adopt.terraform.state import Resource, State

_ID = re.compile(r"arn:[\w-]+:[^\s\"\\]+|\b[a-z]+-[0-9a-f]{8,17}\b")
_BY_NAME = ("launch_configuration", "iam_instance_profile", "role", "roles")
# What stands between a machine and its role or security groups.
_IN_BETWEEN = ("aws_launch_template", "aws_launch_configuration", "aws_iam_instance_profile")


def identifiers(resources: Iterable[Resource]) -> set[str]:
    """Ids and ARNs. The id of a role, an instance profile or a launch configuration is its name."""
    values = (resource.values.get(key) for resource in resources for key in ("id", "arn"))
    return {value for value in values if isinstance(value, str) and value}


def references(resources: Iterable[Resource]) -> set[str]:
    found: set[str] = set()
    for resource in resources:
        found.update(_ID.findall(json.dumps(resource.values)))
        for value in map(resource.values.get, _BY_NAME):
            for item in value if isinstance(value, list) else [value]:
                name = item.get("name") if isinstance(item, dict) else item
                found.update([name] if isinstance(name, str) else [])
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
