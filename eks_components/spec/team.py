"""Settings of a team: a namespace, who may use it, and how much it may take."""

from typing import Literal

from eks_components.spec import values as v
from eks_components.spec.base import Settings
from eks_components.spec.changes import Updates


class TeamSpec(Settings):
    """A namespace, named by the team's key. It stays in the cluster when the team is removed."""

    principals: Updates[v.Unique[v.PrincipalArn]] = []
    """Roles and users that get access to it."""
    access: Updates[Literal["View", "Edit", "Admin"]] = "Edit"
    """The EKS access policy that they get there."""
    quota: Updates[v.Quantities] = {}
    """The most that it may ask for, as in a ResourceQuota: `{cpu: 20, memory: 64Gi, pods: 100}`."""
    labels: Updates[dict[str, v.Id]] = {}
    """Labels of the namespace."""
