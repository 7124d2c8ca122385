"""Settings of how long the provider waits."""

from eks_components.spec import values as v
from eks_components.spec.base import Settings
from eks_components.spec.changes import Updates


class TimeoutsSpec(Settings):
    """How long the provider waits, such as `45m` or `1h30m`."""

    create: Updates[v.Duration | None] = None
    """For a create."""
    update: Updates[v.Duration | None] = None
    """For an update."""
    delete: Updates[v.Duration | None] = None
    """For a delete."""
