"""Plan the drafted spec offline, and pin each argument in which it differs from the state.

A difference is settled in one of three ways. What a setting feeds goes to `keep`, so that a later
edit of that setting is refused and not ignored. What no setting reaches goes to `overrides`. What
the library only adds is ignored by the import, and is added once `imports` is deleted.
"""

from dataclasses import dataclass, field
from typing import Any

from eks_components.adopt.draft import Tree, compact
from eks_components.adopt.terraform.arguments import argument_name, argument_names, from_plan, from_terraform
from eks_components.adopt.terraform.differences import SAME, difference, is_only_off
from eks_components.adopt.terraform.harmless import is_plain_argument
from eks_components.adopt.terraform.state import Resource
from eks_components.adopt.terraform.takeover import Claim, Takeover, naming
from eks_components.components.platform.addresses import NOT_COMPARED_ON_IMPORT, address
from eks_components.errors import InputError
from eks_components.spec import ClusterSpec
from eks_components.testing import Resource as Planned
from eks_components.testing import plan_spec

_PLATFORM = "cluster"  # The name that `plan_spec` gives it.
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


@dataclass
class Pins:
    overrides: Tree = field(default_factory=dict)
    keep: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    uncopied: list[str] = field(default_factory=list)  # Those of `keep` that may hold a secret.


def pin(takeover: Takeover, spec: ClusterSpec) -> Tree:
    """The sections `overrides`, `keep` and `imports`."""
    planned = _plan(takeover, spec)
    if missing := [place for place in takeover.claims if place not in planned]:
        raise InputError(
            f"{takeover.state.source}: the spec has no place for {', '.join(missing)}. "
            "Take those out of a copy of the state with `terraform state rm -state=COPY`, and adopt the copy."
        )
    pins = {place: _compare(place, claim, planned[place]) for place, claim in takeover.claims.items()}
    for place, claim in takeover.claims.items():
        if claim.resource:
            takeover.uncopied += [f"{name} of {claim.resource.address}" for name in pins[place].uncopied]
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
        region=takeover.region,
        account=takeover.account,
        outputs={f"aws.{place.partition('/')[0]}": outputs for place in takeover.claims},
        lookups={"ec2.getVpc": _ANY_VPC},
    )
    ours = [resource for resource in plan.resources if resource.type.startswith("aws:")]
    return {address(r.type, r.name, _PLATFORM): from_plan(r.inputs) for r in ours}


def _outputs(resource: Resource) -> Tree:
    outputs = compact(id=resource.text("id"), arn=resource.text("arn"), name=resource.text("name"))
    if resource.type == "aws_sqs_queue":
        outputs["url"] = resource.id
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
    hidden = {"tags" if name in ("tag", "tags_all") else argument_name(name) for name in resource.hidden}
    for name in argument_names(kind):
        if name in _SETTLED or (name in NOT_COMPARED_ON_IMPORT.get(kind, ()) and name != "tags"):
            continue
        if name in hidden:
            pins.uncopied.append(name)
        elif name == "tags":
            _compare_tags(kind, planned.get(name), resource.tags, pins)
        # A name that is not there is newer than the provider that wrote the state.
        elif name not in live or is_only_off(planned.get(name), live[name]):
            if planned.get(name):
                # In a template, what is added later makes a new version.
                (pins.keep if kind == "ec2.LaunchTemplate" else pins.ignore).append(name)
        elif (value := difference(kind, name, planned.get(name), live[name])) is not SAME:
            if kept := _kept_with(kind, name):
                pins.keep += kept
            elif is_plain_argument(name, value):
                pins.overrides[name] = value
            else:
                pins.uncopied.append(name)
    if resource.number("default_version") != resource.number("latest_version"):
        pins.keep.append("update_default_version")  # Or a group that launches `$Default` would change.
    pins.keep = list(dict.fromkeys(pins.keep + pins.uncopied))
    pins.overrides |= _names(kind, resource, planned)
    return pins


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
    if kind not in ("cloudwatch.EventRule", "ec2.LaunchTemplate", "iam.InstanceProfile", "sqs.Queue"):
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
