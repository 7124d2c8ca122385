"""Settings of how long the provider waits."""

from eks_components.spec import values as v
from eks_components.spec.base import Settings, setting


class TimeoutsSpec(Settings):
    """How long the provider waits, such as `45m` or `1h30m`."""

    create: v.Duration | None = setting(None, "For a create.")
    update: v.Duration | None = setting(None, "For an update.")
    delete: v.Duration | None = setting(None, "For a delete.")
