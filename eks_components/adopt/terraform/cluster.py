"""The spec of a cluster, from its resource and all that refers to it."""

from dataclasses import replace

from eks_components.adopt.draft import Tree, compact
from eks_components.adopt.terraform.access import access_settings
from eks_components.adopt.terraform.addons import addon_settings
from eks_components.adopt.terraform.capabilities import capabilities
from eks_components.adopt.terraform.compute import Compute
from eks_components.adopt.terraform.control_plane import (
    address_settings,
    control_plane_settings,
    network_settings,
    tag_settings,
)
from eks_components.adopt.terraform.discovery import Group, find_groups
from eks_components.adopt.terraform.identities import irsa_roles, workload_identities
from eks_components.adopt.terraform.karpenter import Karpenter, find_karpenter
from eks_components.adopt.terraform.security_groups import security_groups
from eks_components.adopt.terraform.sharing import shared_with_others
from eks_components.adopt.terraform.takeover import Takeover


def draft_spec(takeover: Takeover) -> Tree:
    """Write the settings, and claim in `takeover` each resource that they describe."""
    groups, karpenter = _nodes(takeover)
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
    compute = Compute(takeover, groups, karpenter, network["subnet_ids"], security.shared_id)
    workloads = compute.settings() | addon_settings(takeover)
    workloads |= compact(capabilities=capabilities(takeover))
    workloads |= compact(workload_identities=workload_identities(takeover))
    return control_plane | access_settings(takeover, compute.roles, compute.aws_auth) | workloads


def _nodes(takeover: Takeover) -> tuple[list[Group], Karpenter | None]:
    """What starts nodes. That also settles what `takeover` shares with others."""
    groups = find_groups(takeover)
    karpenter = find_karpenter(takeover, groups)
    of_karpenter = karpenter.resources if karpenter else []
    takeover.shared = shared_with_others(takeover, groups, [*irsa_roles(takeover), *of_karpenter])
    if karpenter and karpenter.controller in takeover.shared:
        takeover.notes.append("Karpenter is not adopted, since something else uses its controller's role.")
        karpenter = None
        takeover.shared = shared_with_others(takeover, groups, irsa_roles(takeover))
    return [
        replace(group, shares_template=True) if group.machine.template in takeover.shared else group
        for group in groups
    ], karpenter
