"""Checks of the tags that meet on one IAM role."""

from collections.abc import Iterator

from eks_components.errors import KeyPath, Problem
from eks_components.spec.addons import AddonSpec
from eks_components.spec.base import Settings, sections
from eks_components.spec.checks.common import Checks, Found, value_or
from eks_components.spec.cluster import ControlPlaneSpec
from eks_components.spec.compute import FargateProfileSpec
from eks_components.spec.iam import RoleSpec
from eks_components.spec.messages import show
from eks_components.spec.node_group import NodeGroupSpec

checks = Checks()

_FIX = "IAM refuses the two on one role. Spell them alike, or keep one."


def _keys(path: KeyPath, section: Settings) -> Iterator[tuple[KeyPath, str]]:
    for name in ("tags", "resource_tags"):
        yield from (((*path, name, key), key) for key in value_or(section, name, ()))


def _roles(root: Settings) -> Iterator[Iterator[tuple[KeyPath, str]]]:
    """For each role that is made, the keys of its tags: those of the sections around it, then its own.

    A group's stand apart. They replace the cluster's, and give way to the role's, whatever their case.
    """
    parts = dict(sections(root))
    for path, section in parts.items():
        supplied = path[-1:] == ("role",) and value_or(parts[path[:-1]], "role_arn", None) is not None
        if isinstance(section, RoleSpec) and not supplied:
            around = [path[:length] for length in range(len(path) + 1) if path[:length] in parts]
            groups = [at for at in around if isinstance(parts[at], NodeGroupSpec | FargateProfileSpec)]
            for places in (groups, [at for at in around if at not in groups]):
                if () in places:
                    yield (key for place in places for key in _keys(place, parts[place]))


@checks.of(ControlPlaneSpec, NodeGroupSpec, FargateProfileSpec, AddonSpec, RoleSpec)
def keys_on_a_role_differ_in_more_than_case(root: Settings) -> Found:
    """Each section answers for its own keys, so that a clash is reported once."""
    own = {key.lower(): key for _, key in reversed(list(_keys((), root)))}
    for keys in _roles(root) if own else ():
        for path, key in keys:
            if (other := own.get(key.lower(), key)) != key:
                yield Problem(path, f"{show(key)} and the tag {show(other)} differ only in case. {_FIX}")
