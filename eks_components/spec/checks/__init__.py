"""Checks that span several fields. Each module has a list `checks`, and `CHECKS` joins them."""

from eks_components.spec.checks import (
    access,
    addons,
    cluster,
    compute,
    controllers,
    effects,
    groups,
    iam,
    narrowing,
    network,
    node,
    pools,
    scripts,
    tags,
    teams,
    volumes,
)

CHECKS = (
    *access.checks,
    *addons.checks,
    *cluster.checks,
    *compute.checks,
    *controllers.checks,
    *effects.checks,
    *groups.checks,
    *iam.checks,
    *narrowing.checks,
    *network.checks,
    *node.checks,
    *pools.checks,
    *scripts.checks,
    *tags.checks,
    *teams.checks,
    *volumes.checks,
)
