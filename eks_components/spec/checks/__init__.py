"""Checks that span several fields. Importing a module here registers its checks with their models."""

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

__all__ = [
    "access",
    "addons",
    "cluster",
    "compute",
    "effects",
    "groups",
    "iam",
    "narrowing",
    "network",
    "node",
    "scripts",
    "tags",
    "volumes",
]
