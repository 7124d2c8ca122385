"""The engine orders two deletions only if all that stands between them in the graph is deleted too."""

import pulumi
import pulumi_kubernetes as k8s

from eks_components import Platform
from eks_components.components.guards import LockProvider
from eks_components.testing import plan
from tests.components.support import planned, spec


def test_an_old_clusters_objects_are_deleted_before_the_way_into_it():
    def program():
        endpoint = {"private_cidrs": ["192.168.0.0/24"]}
        settings = spec(node_groups={"a": {}}, karpenter={"install": True}, endpoint=endpoint)
        platform = Platform("cluster", settings)
        for name, owner in {"early": platform.cluster, "late": platform}.items():
            k8s.core.v1.Namespace(name, opts=pulumi.ResourceOptions(provider=owner.kubernetes_provider()))

    p = plan(program)
    way_in = [p.one("AccessPolicyAssociation"), p.one("SecurityGroupIngressRule", "*-api-*")]
    for each in (p.one("Release", "*-crd"), *p.select("Namespace")):
        assert {first.urn for first in way_in} <= set(p[each.provider].depends_on), each.name


def test_the_barrier_behind_the_kubeconfig_is_replaced_with_its_cluster_and_only_then():
    first, second = (
        planned(name_prefix="a", generation=n).one("Lock", "cluster-access").inputs for n in (1, 2)
    )
    assert LockProvider().diff("", first, second).replaces
    assert not LockProvider().diff("", first, first).replaces
    assert not LockProvider().diff("", first | {"scope": ""}, second).replaces  # As an older release left it.
