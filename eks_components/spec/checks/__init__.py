"""Checks that span several fields. Each module has a list `checks`, and `CHECKS` joins them."""

from eks_components.spec.checks import (
    access,
    addons,
    cluster,
    compute,
    effects,
    groups,
    iam,
    narrowing,
    network,
    node,
    scripts,
    tags,
    volumes,
)

CHECKS = (
    *access.checks,
    *addons.checks,
    *cluster.checks,
    *compute.checks,
    *effects.checks,
    *groups.checks,
    *iam.checks,
    *narrowing.checks,
    *network.checks,
    *node.checks,
    *scripts.checks,
    *tags.checks,
    *volumes.checks,
)
