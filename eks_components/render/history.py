"""What earlier updates implied for a cluster's add-ons, so that a later edit does not take it away unasked.

The record is stored in users' stacks: a new key needs a default.
"""

from collections.abc import Mapping
from typing import Any

from eks_components.errors import Problem
from eks_components.render import addon_roles, implied
from eks_components.spec import ClusterSpec
from eks_components.spec.addons import DEFAULT_ADDONS, POD_IDENTITY_AGENT
from eks_components.spec.scheduling import auto_mode_alone

History = dict[str, Any]


def facts(spec: ClusterSpec, cluster: str, *, inherited: bool, adopted: bool) -> dict[str, Any]:
    """`inherited` says that a release which kept no such record deployed the cluster."""
    listed = {name for name, addon in spec.addons.items() if addon.enabled}
    off = (spec.addons.keys() - listed) | ({"vpc-cni"} if spec.cni != "vpc-cni" else set())
    sources = addon_roles.sources(spec)
    by_agent = [name for name in sources if addon_roles.mode(spec, name) == "pod_identity"]
    return {
        "inherited": inherited,
        "implied": sorted({*implied.default_addons(spec), *listed.intersection(DEFAULT_ADDONS)}),
        "listed": sorted(listed),
        "off": sorted(off),
        "dns": None if implied.why_dns_has_no_home(spec) else implied.dns_values(spec),
        "has_credentials": adopted or addon_roles.pods_can_use_the_node_role(spec),
        "roles": {f"{cluster}/{name}": source for name, source in sources.items()},
        "by_agent": [] if auto_mode_alone(spec) else by_agent,
    }


def remember(old: History | None, new: Mapping[str, Any]) -> tuple[History, list[Problem]]:
    unrecorded, old = not old and new["inherited"], old or {}
    roles = {key: source for key, source in old.get("roles", {}).items() if _addon(key) in new["listed"]}
    for key, source in new["roles"].items():
        if roles.get(key) == addon_roles.ADOPTED or (unrecorded and new["has_credentials"]):
            source = addon_roles.ADOPTED
        elif source == addon_roles.WORKLOAD and roles.get(key) == addon_roles.DEFAULT:
            source = addon_roles.DEFAULT  # Its association is in the way, which is then refused.
        roles[key] = source
    stay, unsure = {*old.get("stay", ()), *new["implied"]}, set(old.get("unsure", ()))
    if any(roles[key] == addon_roles.DEFAULT and _addon(key) in new["by_agent"] for key in new["roles"]):
        stay.add(POD_IDENTITY_AGENT)
    if unrecorded:
        unsure = {*DEFAULT_ADDONS, POD_IDENTITY_AGENT} - {*new["implied"], *new["listed"]}
    dns = new.get("dns")
    return {
        **old,
        "stay": sorted(stay - {*new["off"]}),
        "unsure": sorted(unsure - {*new["off"]}),  # Only their old `Pin` can tell whether they exist.
        "dns": old.get("dns", None if unrecorded else {}) if dns is None else dns,
        "roles": roles,
    }, []


def _addon(key: str) -> str:
    return key.rpartition("/")[2]
