"""Plan the drafted spec offline, and pin each argument in which it differs from the state.

A difference is settled in one of three ways. What a setting feeds goes to `keep`, so that a later
edit of that setting is refused and not ignored. What no setting reaches goes to `overrides`. What
the library only adds is ignored by the import, and is added once `imports` is deleted.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from eks_components.adopt.draft import Tree, compact
from eks_components.adopt.terraform.arguments import (
    DEFAULTS,
    LEFT_TO_AWS,
    argument_names,
    from_plan,
    from_terraform,
    is_map,
)
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Claim, Takeover, naming, region_of
from eks_components.components.addresses import NOT_COMPARED_ON_IMPORT, address
from eks_components.errors import InputError
from eks_components.spec import ClusterSpec
from eks_components.testing import Resource as Planned
from eks_components.testing import plan_spec

_PLATFORM = "cluster"  # The name that `plan_spec` gives it.
_SAME = object()
# In place of the cluster's VPC, which the state may not hold: no service range can overlap it.
_ANY_VPC: Tree = {"cidrBlock": "198.18.0.0/16", "cidrBlockAssociations": []}

# The arguments of one tuple exclude each other, so they are kept or let go together.
_KEPT: dict[str, list[tuple[str, ...]]] = {
    "ec2.LaunchTemplate": [("vpc_security_group_ids", "network_interfaces")],
    "eks.NodeGroup": [("launch_template", "disk_size", "remote_access"), ("ami_type",), ("instance_types",)],
    "autoscaling.Group": [("launch_configuration", "launch_template", "mixed_instances_policy")],
    "eks.Addon": [("configuration_values",)],
}
_SETTLED = frozenset({"name_prefix", "node_group_name_prefix", "url"})  # By how the resource was matched.
_ORDERED = frozenset({"block_device_mappings", "network_interfaces", "overrides", "tag_specifications"})
_POLICIES = frozenset({"assume_role_policy", "policy"})


@dataclass
class Pins:
    overrides: Tree = field(default_factory=dict)
    keep: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)


def pin(takeover: Takeover, spec: ClusterSpec) -> Tree:
    """The sections `overrides`, `keep` and `imports`."""
    planned = _plan(takeover, spec)
    if missing := [place for place in takeover.claims if place not in planned]:
        raise InputError(
            f"{takeover.state.source}: the spec has no place for {', '.join(missing)}. "
            "Take those out of a copy of the state with `terraform state rm -state=COPY`, and adopt the copy."
        )
    pins = {place: _compare(place, claim, planned[place]) for place, claim in takeover.claims.items()}
    return compact(
        overrides={place: found.overrides for place, found in pins.items() if found.overrides},
        keep={place: found.keep for place, found in pins.items() if found.keep},
        imports={
            place: {"id": claim.id, "ignore": pins[place].ignore} if pins[place].ignore else claim.id
            for place, claim in takeover.claims.items()
        },
    )


def _plan(takeover: Takeover, spec: ClusterSpec) -> dict[str, Tree]:
    """The inputs at each address, when every claimed resource answers with its real ids."""

    def outputs(planned: Planned) -> Tree | None:
        claim = takeover.claims.get(address(planned.type, planned.name, _PLATFORM))
        return _outputs(claim.resource) if claim and claim.resource else None

    plan = plan_spec(
        spec,
        region=region_of(takeover.cluster),
        account=takeover.cluster.required("arn").split(":")[4],
        outputs={f"aws.{place.partition('/')[0]}": outputs for place in takeover.claims},
        lookups={"ec2.getVpc": _ANY_VPC},
    )
    ours = [resource for resource in plan.resources if resource.type.startswith("aws:")]
    return {address(r.type, r.name, _PLATFORM): from_plan(r.inputs) for r in ours}


def _outputs(resource: Resource) -> Tree:
    outputs = compact(id=resource.text("id"), arn=resource.text("arn"), name=resource.text("name"))
    if resource.type == "aws_launch_template":
        outputs["latestVersion"] = resource.number("latest_version")
    if resource.type == "aws_eks_cluster":
        primary = resource.block("vpc_config").text("cluster_security_group_id")
        outputs["vpcConfig"] = compact(clusterSecurityGroupId=primary)
    return outputs


def _compare(place: str, claim: Claim, planned: Tree) -> Pins:
    kind, resource, pins = place.partition("/")[0], claim.resource, Pins()
    if resource is None:
        return Pins(ignore=["tags"] if planned.get("tags") else [])
    live = _live(kind, resource, claim.values, planned)
    for name in argument_names(kind):
        if name in _SETTLED or (name in NOT_COMPARED_ON_IMPORT.get(kind, ()) and name != "tags"):
            continue
        if name in resource.hidden or (name == "tags" and "tag" in resource.hidden):
            pins.keep.append(name)
        elif name == "tags":
            _compare_tags(kind, planned.get(name), resource.tags, pins)
        # A name that is not there is newer than the provider that wrote the state.
        elif name not in live or _is_only_off(planned.get(name), live[name]):
            pins.ignore += [name] if planned.get(name) else []
        elif (value := _difference(kind, name, planned.get(name), live[name])) is not _SAME:
            if kept := _kept_with(kind, name):
                pins.keep += kept
            else:
                pins.overrides[name] = value
    if resource.number("default_version") != resource.number("latest_version"):
        pins.keep.append("update_default_version")  # Or a group that launches `$Default` would change.
    pins.keep = list(dict.fromkeys(pins.keep))
    pins.overrides |= _names(kind, resource, planned)
    return pins


def _is_only_off(planned: Any, live: Any) -> bool:
    """Whether the library turns off in so many words what AWS has no block for."""
    return isinstance(planned, dict) and not live and _simplest(planned, "") is None


def _kept_with(kind: str, name: str) -> tuple[str, ...]:
    together = next((names for names in _KEPT.get(kind, ()) if name in names), ())
    # A template's state is no exact record of what AWS reports, and any difference makes a new version.
    return together or ((name,) if kind == "ec2.LaunchTemplate" and name != "description" else ())


def _live(kind: str, resource: Resource, values: Tree | None, planned: Tree) -> Tree:
    live = from_terraform(values or resource.values)
    if kind == "eks.Cluster":
        # The library never compares the create-only flags. One that is on is pinned for a later generation.
        live["bootstrap_self_managed_addons"] = live.get("bootstrap_self_managed_addons") is not False
        if not resource.block("access_config").flag("bootstrap_cluster_creator_admin_permissions"):
            live["access_config"] = planned["access_config"]
    return live


def _names(kind: str, resource: Resource, planned: Tree) -> Tree:
    """The naming arguments of a class whose name is no setting."""
    if kind not in ("ec2.LaunchTemplate", "iam.InstanceProfile"):
        return {}
    wanted = {"name_prefix": None} | naming(resource)
    return {key: value for key, value in wanted.items() if planned.get(key) != value}


def _compare_tags(kind: str, planned: Any, live: dict[str, str], pins: Pins) -> None:
    if kind == "autoscaling.Group":  # A list, which the group's settings have filled with the live tags.
        pins.ignore.append("tags")
        return
    planned = planned or {}
    if missing := {key: value for key, value in live.items() if planned.get(key) != value}:
        pins.overrides["tags"] = missing
    if planned.keys() - live.keys() and "tags" not in NOT_COMPARED_ON_IMPORT.get(kind, ()):
        pins.ignore.append("tags")


def _difference(kind: str, path: str, planned: Any, live: Any) -> Any:
    """What to merge into `planned` to get `live`."""
    name = path.rpartition(".")[2]
    if planned is None:
        if path in f"{LEFT_TO_AWS['*']} {LEFT_TO_AWS.get(kind, '')}".split():
            return _SAME
        planned = DEFAULTS.get(kind, {}).get(path)
    if isinstance(planned, dict) and isinstance(live, dict) and not is_map(name):
        parts = {
            key: _difference(kind, f"{path}.{key}", planned.get(key), live.get(key)) for key in planned | live
        }
        return {key: part for key, part in parts.items() if part is not _SAME} or _SAME
    if _simplest(planned, name) == _simplest(live, name):
        return _SAME
    return _written(live, name)


def _written(value: Any, name: str = "") -> Any:
    """A live value as an argument: without the empty attributes that fill a state."""
    if isinstance(value, dict) and not is_map(name):
        parts = {key: _written(item, key) for key, item in value.items()}
        return {k: part for k, part in parts.items() if part is False or part not in (None, 0)} or None
    if isinstance(value, list):
        return [_written(item) for item in value] or None
    return None if value in ("", {}) else value


def _simplest(value: Any, name: str) -> Any:
    """One form for all the values that the provider takes as equal. Anything empty is None."""
    if name in _POLICIES and isinstance(value, str) and value:
        return _policy(value)
    if isinstance(value, dict):
        parts = value if is_map(name) else {key: _simplest(item, key) for key, item in value.items()}
        return {key: part for key, part in parts.items() if part is not None} or None
    if isinstance(value, list):
        items = [_simplest(item, "") for item in value]
        return (items if name in _ORDERED else _sorted(items)) or None
    return (int(value) if isinstance(value, float) else value) or None


def _sorted(items: Iterable[Any]) -> list[Any]:
    return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))


def _policy(text: str) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items() if (key, item) != ("Sid", "")}
        if isinstance(value, list):
            return plain(value[0]) if len(value) == 1 else _sorted(map(plain, value))
        return value

    try:
        return plain(json.loads(text))
    except ValueError:
        return text
