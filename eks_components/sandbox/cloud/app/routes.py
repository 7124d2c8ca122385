"""The calls that our own models answer or check. moto answers the rest."""

from eks_components.sandbox.cloud.autoscaling import groups, launch_configurations, lifecycle
from eks_components.sandbox.cloud.base.calls import Routes
from eks_components.sandbox.cloud.controllers import elb
from eks_components.sandbox.cloud.controllers import launches as pool_launches
from eks_components.sandbox.cloud.ec2 import (
    endpoints,
    images,
    instances,
    launch_templates,
    launches,
    network,
    security_groups,
    tables,
)
from eks_components.sandbox.cloud.eks import (
    access,
    addons,
    capabilities,
    cluster_updates,
    clusters,
    fargate,
    identity_providers,
    node_groups,
    pod_identity,
    tags,
)
from eks_components.sandbox.cloud.iam import identity, roles

ALL = Routes(
    identity.ROUTES,
    roles.ROUTES,
    endpoints.ROUTES,
    images.ROUTES,
    instances.ROUTES,
    launch_templates.ROUTES,
    launches.ROUTES,
    network.ROUTES,
    security_groups.ROUTES,
    tables.ROUTES,
    groups.ROUTES,
    launch_configurations.ROUTES,
    lifecycle.ROUTES,
    access.ROUTES,
    addons.ROUTES,
    capabilities.ROUTES,
    cluster_updates.ROUTES,
    clusters.ROUTES,
    fargate.ROUTES,
    identity_providers.ROUTES,
    node_groups.ROUTES,
    pod_identity.ROUTES,
    tags.ROUTES,
    elb.ROUTES,
    pool_launches.ROUTES,
)
