"""The spec of a cluster, from its resource and all that refers to it."""

from dataclasses import replace

from eks_components.adopt.draft import Tree, compact
from eks_components.adopt.terraform.access import access_settings
from eks_components.adopt.terraform.addons import addon_settings, workload_identities
from eks_components.adopt.terraform.compute import Compute
from eks_components.adopt.terraform.control_plane import (
    address_settings,
    control_plane_settings,
    network_settings,
    tag_settings,
)
from eks_components.adopt.terraform.discovery import Group, find_groups
from eks_components.adopt.terraform.karpenter import karpenter_settings
from eks_components.adopt.terraform.security_groups import security_groups
from eks_components.adopt.terraform.sharing import shared_with_others
from eks_components.adopt.terraform.takeover import Takeover

_CHARTS_STAY = "a Helm release is not imported. If its code goes, release it: it keeps running"


def draft_spec(takeover: Takeover) -> Tree:
    """Write the settings, and claim in `takeover` each resource that they describe."""
    groups = _groups(takeover)
    takeover.claim("eks.Cluster", takeover.cluster, takeover.name)
    tags = tag_settings(takeover, groups)  # First: every other part leaves these out of its own.
    network = network_settings(takeover, groups)
    security = security_groups(takeover, [group.machine.security_group_ids for group in groups])
    control_plane = compact(
        name=takeover.name,
        version=takeover.version,
        **tags,
        network=network,
        **address_settings(takeover),
        **security.settings,
        **control_plane_settings(takeover),
    )
    compute = Compute(takeover, groups, network["subnet_ids"], security.shared_id)
    workloads = compute.settings() | addon_settings(takeover)
    if karpenter := karpenter_settings(takeover, compute.roles, network["subnet_ids"], security.shared_id):
        workloads["karpenter"] = karpenter
    taken = {address.partition("/")[2] for address in takeover.claims}
    workloads |= compact(workload_identities=workload_identities(takeover, taken))
    takeover.reasons |= dict.fromkeys(takeover.state.of("helm_release"), _CHARTS_STAY)
    return control_plane | access_settings(takeover, compute.roles) | workloads


def _groups(takeover: Takeover) -> list[Group]:
    """The node groups. They also settle what `takeover` shares with others."""
    groups = find_groups(takeover)
    takeover.shared = shared_with_others(takeover, groups)
    return [
        replace(group, shares_template=True) if group.machine.template in takeover.shared else group
        for group in groups
    ]
