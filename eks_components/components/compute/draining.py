"""The place of the drain around node groups: a check before them, and a `Drain` and an `Uncordon` after."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pulumi
from pulumi import CustomResource, Output

from eks_components.components.actions.drain.resources import Drain, DrainCheck, Uncordon
from eks_components.components.compute.live_groups import Found, strays
from eks_components.components.compute.started import stop_unless_started
from eks_components.components.core import kubeconfig
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.outputs import if_known, refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.secrecy import hidden
from eks_components.render import lifecycle, names
from eks_components.render.live_groups import Declared
from eks_components.render.scaling import GROUP_TAG
from eks_components.spec import NodeGroupSpec


@dataclass(frozen=True)
class Member:
    """A group, as its `Drain` needs it."""

    declared: Declared
    found: Output[Found]
    resource: CustomResource
    name: Output[str]


def check(
    owner: Component,
    cluster: ClusterRef,
    groups: Mapping[str, NodeGroupSpec],
    replacing: Mapping[str, Any] | None = None,
) -> DrainCheck:
    """What `groups` must wait for. A change in `replacing`, or in a kind, name or hook, replaces them."""
    described = {}
    for name, spec in groups.items():
        naming = names.of_group(name, spec.kind, spec.name, spec.name_prefix)
        hooks = lifecycle.hooks(spec)  # Under a key that is always there, as only those are compared.
        itself = {"kind": [spec.kind, hooks] if hooks else spec.kind, "naming": naming}
        watched = (
            Output.from_input(hidden({**itself, **(replacing or {})})).apply(_digests)
            if replacing or hooks
            else _digests(itself)
        )
        described[name] = {"naming": naming, "drain": spec.drain, "watched": watched}
    return DrainCheck(
        f"{owner.logical_name}-drain", **_common(owner, cluster), groups=described, opts=child_of(owner)
    )


def follow(
    owner: Component,
    cluster: ClusterRef,
    members: Sequence[Member],
    *,
    of_spec: bool = False,
    may_have_dropped: bool = False,
) -> None:
    """`of_spec` says that these are all the groups of a Platform's spec."""
    name, common = f"{owner.logical_name}-drain", _common(owner, cluster)
    members = sorted(members, key=lambda member: member.declared.name)  # Their order in a spec is no edit.
    found = Output.all(*(member.found for member in members))
    existed = found.apply(lambda lists: [name for each in lists for name in each.names])
    dropped: Any = strays(cluster, owner.lookups, existed) if may_have_dropped else []

    def others(values: list[Any]) -> list[Any]:
        earlier = [
            {"key": m.declared.name, "name": n, "kind": m.declared.spec.kind, "is_own": n in each.proven}
            for m, each in zip(members, values[0], strict=True)
            for n in each.names
        ]
        rest = [{"name": g.name, "kind": g.kind, "is_marked": GROUP_TAG in g.tags} for g in values[1]]
        return [{"is_own": False, "is_marked": False, **each} for each in (*earlier, *rest)]

    drain = Drain(
        name,
        {
            **common,
            # As an Output the URN would wait for all of the owner's children.
            "owner": Output.from_input(owner.urn.future()),
            "stack": _stack(),
            "of_spec": of_spec,
            "groups": {member.declared.name: _described(member) for member in members},
            "others": Output.all(found, dropped).apply(others),
        },
        # Its deletion is the drain, so it must go before any of them, and before the deployer's access.
        child_of(owner, depends_on=[*(member.resource for member in members), *wiring_of(cluster).way_in]),
    )
    stop_unless_started(name, drain, drain.endpoint, False)
    _stop_if_left_out(drain, members)
    props = {**common, "names": [member.name for member in members], "existed": existed}
    Uncordon(name, props, child_of(owner, depends_on=[drain]))  # It must have changed before a drain starts.


def _digests(values: Mapping[str, Any]) -> dict[str, str]:
    return {key: names.digest(json.dumps(value, sort_keys=True)) for key, value in values.items()}


def _common(owner: Component, cluster: ClusterRef) -> dict[str, Any]:
    return {
        "endpoint": cluster.endpoint,
        "cluster": cluster.name,
        "reach": kubeconfig.reach(cluster, owner.lookups),
        "fallback": dict(wiring_of(cluster).drain_fallback),
    }


def _described(member: Member) -> dict[str, Any]:
    spec = member.declared.spec
    return {
        "name": member.name,
        "kind": spec.kind,
        "drain": spec.drain,
        "timeout": spec.drain_timeout,
        "percent": (spec.kind == "self_managed" and spec.max_unavailable_percent) or 100,
    }


def _stack() -> str:
    """As the CLI takes it. A backend with no organisations calls its one `organization`."""
    organization, stack = pulumi.get_organization(), pulumi.get_stack()
    return stack if organization in (None, "", "organization") else f"{organization}/{stack}"


def _stop_if_left_out(drain: Drain, members: Sequence[Member]) -> None:
    """Under `--target`, a `Drain` that is left out gives back what it had. It would drain nothing."""

    def compare(values: list[Any]) -> None:
        stored, now = values
        for member, name in zip(members, now, strict=True):
            key = member.declared.name
            if member.declared.spec.drain and (stored or {}).get(key, {}).get("name", name) != name:
                fix = "Add `--target-dependents`, or leave out `--target`."
                refuse(key, f"this update replaces it, and leaves out the drain of its nodes. {fix}")

    Output.all(drain.groups, [if_known(member.name) for member in members]).apply(compare)
