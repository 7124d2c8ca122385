"""Ask the `Identity` guard who a cluster is, and have it judge the settings that EKS cannot change."""

import os
import shlex
from collections.abc import Iterator, Mapping
from ipaddress import ip_network
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import pulumi
import pulumi_aws as aws
from pulumi import Output, Resource, ResourceOptions

from eks_components.components.cluster.log_group import LOG_GROUP
from eks_components.components.core import plain_mocks
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Judged, Lock, Recall
from eks_components.components.core.outputs import checked, gated, known, refuse, text, wait
from eks_components.components.guards import Identity
from eks_components.components.network.edge import place_of_subnet
from eks_components.components.network.vpc import Network
from eks_components.components.network.zones import holds_control_plane, usable_zones
from eks_components.render import names, transitions
from eks_components.render.transitions import Record
from eks_components.spec import ControlPlaneSpec, RoleSpec
from eks_components.spec.outputs import spec_error

# How many clusters each running program has declared, by its root resource.
_DECLARED: WeakKeyDictionary[Resource, Iterator[int]] = WeakKeyDictionary()


def identify(
    owner: Component,
    spec: ControlPlaneSpec,
    network: Network | None,
    adopted: bool,
    overridden: Mapping[str, Any],
) -> tuple[Identity, Record]:
    _check_configured_region(owner, spec)
    name, caller = owner.logical_name, owner.lookups.caller
    fixed = _fixed(owner, spec, network) | dict(overridden)
    wish = {
        "name": spec.name,
        "name_prefix": spec.name_prefix,
        "generation": spec.generation,
        # Only the first deploy's seed counts, so renaming the stack changes nothing.
        "seed": names.digest(pulumi.get_project(), pulumi.get_stack(), name, length=16),
        "caller": _or_unknown(caller),
        "auth_mode": spec.auth_mode,
        "creator_admin": spec.creator_admin,
        "adopted": adopted,
        "fixed": {key: _or_unknown(text(value)) for key, value in fixed.items()},
        "features": _features(spec),
        "steps": steps(spec),
    }
    identity = Identity(name, wish, _renamed(owner), child_of(owner))
    # Who has which access entry depends on the record, and resources cannot be made in an `apply`.
    record = wait(identity.record)
    if record is None and plain_mocks.in_use():  # They run no provider, so this is a first deploy.
        record = transitions.next_record(None, transitions.Wish(**wait(wish)))[0].dumps()
    if record is None:
        refuse(name, "Pulumi gave the Identity guard no result. If you used `--target`, include the guard.")
    remembered = Record.loads(record)
    # Under `--target` the guard may not have run.
    if moved := transitions.moved(remembered.fixed, {transitions.REGION: wait(owner.lookups.region)}):
        raise spec_error(moved)
    return identity, remembered


def _check_configured_region(owner: Component, spec: ControlPlaneSpec) -> None:
    """Before the first lookup, which makes the engine store the default provider's new region.

    If it had, an update with no preview would plan to replace everything even once the region is put back.
    """
    default = pulumi.Config("aws").get("region") or os.environ.get("AWS_REGION")
    region = {transitions.REGION: default} if default and not owner.lookups.provider else {}
    facts = {"generation": str(spec.generation), "fixed": region}
    wait(
        Lock(f"{owner.logical_name}-region", Judged(transitions.same_place, facts), opts=child_of(owner)).urn
    )


def _renamed(owner: Component) -> Output[str]:
    """What to say if the cluster that the program declared in this place had another name or parent.

    A guard under the component moves with it, and so cannot tell. This one is at the stack's root.
    """
    number = next(_DECLARED.setdefault(pulumi.runtime.get_root_resource() or owner, count(1)))
    here = wait(owner.urn).split("::", 2)[2]  # With no stack, which can be renamed.
    place = Recall(f"eks-cluster-{number}", here, ResourceOptions())

    def refusal(values: list[Any]) -> str:
        was, urn = values
        return was and (
            f"{owner.logical_name} is new to the stack, and stands where {was} stood, so Pulumi would delete "
            "that cluster. If it was renamed or moved, put it back or give it its old name and parent in "
            "`aliases`; after a run with no preview, put it back for one update first. If this is another "
            f"cluster, declare it after the others, or run once with `--replace {shlex.quote(urn)}`."
        )

    return Output.all(place.previous, place.urn).apply(refusal)


def _or_unknown(value: Output[str]) -> Output[str]:
    return known(value).apply(lambda is_known: value if is_known else transitions.UNKNOWN)


def steps(spec: ControlPlaneSpec) -> dict[str, str]:
    return {"version": spec.version, "auth_mode": spec.auth_mode}


def key_setting(spec: ControlPlaneSpec) -> Any:
    key_arn = spec.encryption.key_arn
    return None if not spec.encryption.enabled else transitions.OWN_KEY if key_arn is None else key_arn


def role_setting(role_arn: Any, role: RoleSpec) -> Any:
    """What decides a role's ARN."""
    if role_arn is not None:
        return role_arn
    return f"a role made by the library ({role.path}{role.name or (role.name_prefix or '') + '*'})"


def _fixed(owner: Component, spec: ControlPlaneSpec, network: Network | None) -> dict[str, Any]:
    own = network.spec if network else spec.network
    is_own = own.vpc_id is None
    return {
        transitions.REGION: owner.lookups.region,
        transitions.ACCOUNT: owner.lookups.place.apply(lambda place: place.account),
        "role_arn": role_setting(spec.role_arn, spec.role),
        "ip_family": spec.ip_family,
        "service_cidr": _service_cidr(owner, spec),
        transitions.KEY: key_setting(spec),
        "network": f"a VPC made by the library ({own.cidr})" if is_own else own.vpc_id,
        "network.zones": usable_zones(owner.lookups, own.zones)
        if is_own
        else _control_plane_zones(owner, spec),
    }


def _features(spec: ControlPlaneSpec) -> list[str]:
    optional = ("auto_mode", "hybrid_nodes", "scaling_tier", "support", "zonal_shift")
    logs = [LOG_GROUP] if spec.logs.types and spec.logs.manage_group else []
    return [feature for feature in optional if getattr(spec, feature)] + logs


def _control_plane_zones(owner: Component, spec: ControlPlaneSpec) -> Output[list[str]]:
    key = "subnet_ids" if spec.network.control_plane_subnet_ids is None else "control_plane_subnet_ids"
    ids = getattr(spec.network, key)

    def zones(values: list[Any]) -> list[str]:
        resolved, subnets = values
        for id_, subnet in zip(resolved, subnets, strict=True):
            place = place_of_subnet(subnet)
            if place or not holds_control_plane(subnet.availability_zone, subnet.availability_zone_id):
                place = place or f"in {subnet.availability_zone_id}"
                refuse(
                    f"network.{key}",
                    f"{id_} is {place}, where EKS cannot put a control plane. "
                    "List the other subnets in `control_plane_subnet_ids`.",
                )
        found = sorted({subnet.availability_zone for subnet in subnets})
        if len(found) < 2:
            refuse(
                f"network.{key}",
                f"{', '.join(resolved)} are all in {found[0]}. Add a subnet in another zone.",
            )
        return found

    return Output.all(ids, owner.lookups.subnets(ids)).apply(zones)


def _service_cidr(owner: Component, spec: ControlPlaneSpec) -> Any:
    cidr, vpc_id = spec.service_cidr, spec.network.vpc_id
    if cidr is None or vpc_id is None:
        return cidr

    def outside(vpc: Any) -> None:
        for block in {vpc.cidr_block, *(a.cidr_block for a in vpc.cidr_block_associations or [])}:
            if ip_network(block).overlaps(ip_network(cidr)):
                refuse("service_cidr", f"{cidr} overlaps the VPC's {block}. Choose a range outside it.")

    return gated(cidr, checked(owner.lookups.ask(aws.ec2.get_vpc_output, id=vpc_id), outside))
