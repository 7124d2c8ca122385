"""Planning a cluster that does not exist, and replacing one that does."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.day_two.live import Live
from tests.support.runs import done, ends_before
from tests.support.specs import SELF_MANAGED

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

GROUPS = {"custom": {"ami_id": "ami-0a1b2c3d4e5f60001", "os": "al2023"}, "own": SELF_MANAGED}


def unborn(sandbox):
    settings = {"auth_mode": "API_AND_CONFIG_MAP", "logs": {"types": ["audit"]}, "node_groups": GROUPS}
    return Live(sandbox, config={"workload": "exported provider"}, **settings)


def created(sandbox):
    return unborn(sandbox).created()


def cluster_reads(calls):
    of_no_cluster = ("DescribeAddonVersions", "ListClusters")
    return [c for c in calls if c.service in ("eks", "autoscaling") and c.action not in of_no_cluster]


def test_a_first_preview_looks_up_no_cluster(sandbox):
    live = unborn(sandbox)
    with live.calls() as calls:
        result = live.preview()
    assert result.ok, result.output
    assert {"create NodeGroup cluster-custom", "create Group cluster-own"} <= set(done(result))
    assert cluster_reads(calls) == []


def test_a_refreshing_preview_of_a_second_cluster_looks_up_only_the_first(live):
    with live.configured(second_cluster=True), live.calls() as calls:
        result = live.preview("--refresh")
    assert result.ok, result.output
    assert {"create NodeGroup second-custom", "create Group second-own"} <= set(done(result))
    looked_up = {call.resource for call in calls if call.action in ("DescribeCluster", "ListNodegroups")}
    assert looked_up == {live.cluster["name"]}
    assert [call for call in cluster_reads(calls) if call.error] == []


@pytest.mark.soak
def test_edits_of_the_kubeconfig_and_of_tags_replace_no_workload(live):
    for edits in ({"kubeconfig": {"proxy_url": "http://127.0.0.1:9"}}, {"tags": {"team": "x"}}):
        result = live.preview(**edits)
        assert result.ok, result.output
        assert not [operation for operation in result.operations if "replace" in operation.op]


def test_a_new_generation_is_complete_before_the_old_one_goes_and_can_be_destroyed(live):
    (old,), old_nodes = live.cloud.clusters(), live.instances()
    hold = live.cloud.hold("eks:DeleteAddon", match="coredns")  # All the old nodes wait for this.
    with ThreadPoolExecutor() as pool:
        running = pool.submit(live.change, generation=2, service_cidr="10.200.0.0/16")
        try:
            while not (hold.wait(1) or running.done()):
                pass
            assert not running.done(), running.result()
            _, new = live.cloud.clusters()
            for name in (old.name, new.name):
                nodes = [(node.kind, node.ready) for node in live.nodes() if node.cluster == name]
                assert sorted(nodes) == [("managed", True), ("self_managed", True)]
                addons = live.eks.list_addons(clusterName=name)["addons"]
                assert sorted(addons) == ["coredns", "kube-proxy", "vpc-cni"]
                assert len(live.rows(name)) == 2
            assert old_nodes < live.instances()
        finally:
            hold.release(proceed=True)
    step = running.result()
    assert ends_before(step, "create*", "delete*")
    assert [cluster.name for cluster in live.cloud.clusters()] == [new.name]
    assert live.sandbox.kube_get("namespace/app")["status"]["phase"] == "Active"
    assert live.can("deployer", "*", "*")
    assert step.changes[0].causes == ("generation: 1 -> 2", "service_cidr: unset -> 10.200.0.0/16")
    assert step.replaced[:3] == ["the cluster", "node group custom", "node group own"]

    step = live.destroy()
    assert ends_before(step, "delete Namespace app", "delete AccessPolicyAssociation *")
    assert ends_before(step, "delete Cluster *", "delete LogGroup *")
