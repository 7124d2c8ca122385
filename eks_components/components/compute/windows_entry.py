"""The access entry of a managed Windows group.

EKS makes an entry for a group's role if it has none, and takes any image of a user's for Linux. An entry's
type cannot change and EKS never deletes one, so what is there already decides what can be done.
"""

from dataclasses import dataclass

import pulumi
import pulumi_aws as aws
from pulumi import InvokeOptions

from eks_components.components.core.outputs import known, wait
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.iam.node_role import NodeRole
from eks_components.internals import kept_on
from eks_components.spec import NodeGroupSpec
from eks_components.spec.access import ENTRY_TYPES
from eks_components.spec.images import has_own_image

OURS_TAG = "eks-components/node-entry"  # Tells an entry in the state from one that EKS or a person made.


@dataclass(frozen=True)
class Entry:
    """What the cluster has for a role."""

    ours: bool = False
    theirs: bool = False
    complaint: str = ""  # If it is of the wrong type.
    not_on_yet: bool = False  # This is the preview of the update that turns access entries on.


class _Seen(dict[object, Entry]):
    """A role's entry in each cluster where it was looked up."""


def admit(role: NodeRole, cluster: ClusterRef, spec: NodeGroupSpec) -> Entry:
    """Declares the role's entry if the group needs one of ours. Any other kind of group needs nothing."""
    if (spec.kind, spec.os) != ("managed", "windows") or cluster.auth_mode == "CONFIG_MAP":
        return Entry()
    seen = kept_on(role, _Seen)
    if role.key in wiring_of(cluster).entries and not seen:
        return Entry()
    if wiring_of(cluster) not in seen:
        seen[wiring_of(cluster)] = _look_up(role, cluster)
    entry = seen[wiring_of(cluster)]
    # Once made it stays, also for an image of EKS's, whose nodes have come to rely on it.
    if entry.ours or (has_own_image(spec) and not entry.theirs):
        role.access_entry(cluster, {OURS_TAG: "true"})
    return entry


def _look_up(role: NodeRole, cluster: ClusterRef) -> Entry:
    """It blocks, since the answer decides whether a resource exists."""
    arn = wait(role.arn) if wait(known(cluster.endpoint)) else None
    if arn is None:
        return Entry()
    name = wait(cluster.name)
    try:
        found = aws.eks.get_access_entry(name, arn, opts=InvokeOptions(provider=role.lookups.provider))
    except Exception as error:  # No lookup lists entries, and the SDK has no class for a failed one.
        if "authentication mode" in str(error):
            return Entry(not_on_yet=True)
        if "couldn't find resource" in str(error) or "ResourceNotFoundException" in str(error):
            return Entry()
        raise
    if not found.type:  # Mocks.
        return Entry()
    if found.type == ENTRY_TYPES["windows"]:
        ours = OURS_TAG in {**(found.tags or {}), **(pulumi.get(found, "tags_all") or {})}
        return Entry(ours=ours, theirs=not ours)
    return Entry(
        theirs=True,
        complaint=f"its role has an access entry of type {found.type}, under which kube-proxy on Windows is "
        "denied. Give the group a new key and a role of its own. Or, if no Linux nodes use the role, run "
        f"`aws eks delete-access-entry --cluster-name {name} --principal-arn {arn}` and deploy at once.",
    )
