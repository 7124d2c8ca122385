import pulumi

from eks_components import ClusterRef, ClusterSpec, Platform
from eks_components.testing import plan
from tests.components.support import spec


def in_another_stack(settings, attach, **options):
    """The plan of `attach`, given the exported reference of a cluster with these settings."""
    owner = plan(
        lambda: pulumi.export("ref", Platform("cluster", ClusterSpec(**spec(**settings))).ref.export())
    )
    return plan(lambda: attach(ClusterRef.from_export(owner.outputs["ref"])), **options)
