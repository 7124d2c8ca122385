"""What becomes of pods when nodes come and go, with the real scheduler and controllers."""

import pytest

from tests.cloud.account import SUBNETS, unique

pytestmark = pytest.mark.sandbox

ZONE = "topology.kubernetes.io/zone"
APART = {
    "podAntiAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": [
            {"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": "kubernetes.io/hostname"}
        ]
    }
}


class Apps:
    """A namespace."""

    def __init__(self, cluster):
        self.cluster, self.name = cluster, unique("apps")
        cluster.kubernetes("/api/v1/namespaces", "POST", {"metadata": {"name": self.name}})

    def create(self, root, plural, name, spec):
        body = {"metadata": {"name": name}, "spec": spec}
        made = self.cluster.kubernetes(f"{root}/namespaces/{self.name}/{plural}", "POST", body)
        assert made["kind"] != "Status", made

    def run(self, name="web", replicas=1, kind="deployments", asks=None, claims=None, **pod):
        pod["containers"] = [{"name": "app", "image": "app", "resources": {"limits": asks}}]
        template = {"metadata": {"labels": {"app": name}}, "spec": pod}
        spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
        self.create("/apis/apps/v1", kind, name, spec | ({"volumeClaimTemplates": claims} if claims else {}))

    def budget(self, name="web", **limit):
        spec = {"selector": {"matchLabels": {"app": "web"}}, **limit}
        self.create("/apis/policy/v1", "poddisruptionbudgets", name, spec)

    def pods(self, app="web"):
        self.cluster.aws.cloud.settle()
        return self.cluster.kubernetes(f"/api/v1/namespaces/{self.name}/pods?labelSelector=app={app}")[
            "items"
        ]

    def running(self, app="web"):
        return {pod["metadata"]["uid"] for pod in self.pods(app) if pod["status"]["phase"] == "Running"}

    def fewest_ready(self, since):
        """Replays what happened to the pods after the listing `since`."""
        ready = {pod["metadata"]["uid"] for pod in since["items"]}
        fewest, version = len(ready), since["metadata"]["resourceVersion"]
        query = f"watch=true&resourceVersion={version}&timeoutSeconds=1"
        for event in self.cluster.kubernetes_lines(f"/api/v1/namespaces/{self.name}/pods?{query}"):
            pod = event["object"]
            is_up = event["type"] != "DELETED" and "deletionTimestamp" not in pod["metadata"]
            (ready.add if is_up and pod["status"]["phase"] == "Running" else ready.discard)(
                pod["metadata"]["uid"]
            )
            fewest = min(fewest, len(ready))
        return fewest

    def listing(self):
        self.cluster.aws.cloud.settle()
        return self.cluster.kubernetes(f"/api/v1/namespaces/{self.name}/pods")


@pytest.fixture
def apps(cluster):
    apps = Apps(cluster)
    yield apps
    cluster.kubernetes(f"/api/v1/namespaces/{apps.name}", "DELETE")


def sized(count):
    return {"minSize": 0, "desiredSize": count, "maxSize": 9}


def nodes(cluster):
    return cluster.kubernetes("/api/v1/nodes")["items"]


def zones(cluster):
    return sorted(node.labels[ZONE] for node in cluster.nodes())


def why_waiting(pod):
    [scheduled] = pod["status"]["conditions"]
    return scheduled["message"]


def test_a_node_offers_what_its_instance_type_has(cluster, apps):
    cluster.group(
        "arm", instanceTypes=["m7g.large"], amiType="AL2023_ARM_64_STANDARD", scalingConfig=sized(1)
    )
    [node], [instance] = nodes(cluster), cluster.nodes()
    assert node["spec"]["providerID"] == f"aws:///{instance.labels[ZONE]}/{instance.instance_id}"
    assert node["status"]["allocatable"] == {
        "cpu": "1930m",
        "memory": "6903Mi",
        "ephemeral-storage": "17Gi",
        "pods": "29",
    }
    apps.run("big", asks={"cpu": "2"})
    apps.run("train", 2, asks={"nvidia.com/gpu": "1"})
    apps.run("intel", nodeSelector={"kubernetes.io/arch": "amd64"})
    assert "Insufficient cpu" in why_waiting(apps.pods("big")[0])
    assert "node affinity/selector" in why_waiting(apps.pods("intel")[0])

    cluster.group("gpu", instanceTypes=["g5.xlarge"], amiType="AL2023_x86_64_NVIDIA", scalingConfig=sized(1))
    assert [len(apps.running(name)) for name in ("big", "train", "intel")] == [1, 1, 1]


def test_an_update_keeps_a_budget_and_each_node_s_zone(cloud, cluster, apps):
    cluster.group("web", scalingConfig=sized(2), updateConfig={"maxUnavailable": 2})
    apps.run(replicas=4)
    apps.budget(minAvailable=3)
    before, old, old_zones = apps.listing(), apps.running(), zones(cluster)
    cloud.publish_ami()
    assert cluster.roll("web")["status"] == "Successful"
    assert len(apps.running() - old) == 4
    assert apps.fewest_ready(before) == 3
    assert zones(cluster) == old_zones
    assert not any(node["spec"].get("unschedulable") for node in nodes(cluster))
    assert cloud.refused_evictions() == []


def test_a_budget_that_allows_nothing_fails_an_update_unless_it_is_forced(cloud, cluster, apps):
    cluster.group("web", scalingConfig=sized(1))
    apps.run(replicas=2)
    apps.budget("strict", maxUnavailable=0)
    before, old, instances = apps.listing(), apps.running(), cluster.nodes()
    cloud.publish_ami()

    [error] = cluster.roll("web")["errors"]
    assert error["errorCode"] == "PodEvictionFailure"
    assert "The disruption budget strict needs 2 healthy pods and has 2 currently" in error["errorMessage"]
    assert [(each.namespace, each.budget, each.by) for each in cloud.refused_evictions()] == [
        (apps.name, "strict", "eks")
    ] * 2
    assert (apps.running(), cluster.nodes()) == (old, instances)
    assert not nodes(cluster)[0]["spec"].get("unschedulable")

    assert cluster.roll("web", force=True)["status"] == "Successful"
    assert len(apps.running() - old) == 2
    assert apps.fewest_ready(before) == 0
    assert cloud.refused_evictions() == []


@pytest.mark.soak
def test_a_pod_with_two_budgets_fails_an_update(cloud, cluster, apps):
    cluster.group("web", scalingConfig=sized(1))
    apps.run()
    apps.budget("one", maxUnavailable=1)
    apps.budget("other", maxUnavailable=1)
    cloud.publish_ami()
    assert "more than one PodDisruptionBudget" in cluster.roll("web")["errors"][0]["errorMessage"]


@pytest.mark.soak
def test_the_minimal_strategy_adds_no_node_for_pods_to_move_to(cloud, cluster, apps):
    cluster.group(
        "web", scalingConfig=sized(1), updateConfig={"maxUnavailable": 1, "updateStrategy": "MINIMAL"}
    )
    cloud.publish_ami()
    assert "The disruption budget coredns" in cluster.roll("web")["errors"][0]["errorMessage"]


def test_deleting_a_group_kills_pods_whatever_their_budget(cluster, apps):
    cluster.group("old", scalingConfig=sized(3))
    apps.run(replicas=3, affinity=APART)
    apps.budget(minAvailable=2)
    before = apps.listing()
    cluster.group("new", scalingConfig=sized(3))
    cluster.delete_nodegroup(nodegroupName="old")
    assert len(apps.running()) == 3
    assert apps.fewest_ready(before) == 0


def test_an_instance_refresh_asks_no_budget(aws, cluster, apps):
    role = aws.role()
    cluster.create_access_entry(principalArn=role, type="EC2_LINUX")
    name = cluster.self_managed(role)
    apps.run(replicas=2, affinity=APART)
    apps.budget(maxUnavailable=0)
    before, old = apps.listing(), apps.running()
    aws.autoscaling.start_instance_refresh(AutoScalingGroupName=name)
    assert len(apps.running() - old) == 2
    assert apps.fewest_ready(before) == 1


def test_a_volume_pins_its_pod_to_its_zone(cluster, apps):
    cluster.group("first", subnets=SUBNETS[:1], scalingConfig=sized(1))
    claim = {
        "storageClassName": "gp2",
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    apps.run(kind="statefulsets", claims=[{"metadata": {"name": "data"}, "spec": claim}])
    assert len(apps.running()) == 1

    cluster.group("elsewhere", subnets=SUBNETS[1:2], scalingConfig=sized(1))
    cluster.delete_nodegroup(nodegroupName="first")
    assert "PersistentVolume's node affinity" in why_waiting(apps.pods()[0])
    cluster.group("back", subnets=SUBNETS[:1], scalingConfig=sized(1))
    assert len(apps.running()) == 1


def test_a_client_s_eviction_is_refused_until_the_last_one_s_pod_is_back(cloud, cluster, apps):
    def evict(pod):
        name = pod["metadata"]["name"]
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        return cluster.kubernetes(f"/api/v1/namespaces/{apps.name}/pods/{name}/eviction", "POST", body)[
            "code"
        ]

    cluster.group("web", scalingConfig=sized(1))
    apps.run(replicas=2)
    apps.budget(maxUnavailable=1)
    first, second = apps.pods()
    assert (evict(first), evict(second)) == (201, 429)
    [refused] = cloud.refused_evictions()
    assert (refused.pod, refused.budget, refused.by) == (second["metadata"]["name"], "web", "client")
    cloud.settle()
    assert evict(second) == 201
    assert len(apps.running()) == 2
    assert cloud.refused_evictions() == []


def test_a_job_completes(cluster, apps):
    cluster.group("web", scalingConfig=sized(1))
    pod = {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app"}]}
    apps.create("/apis/batch/v1", "jobs", "once", {"template": {"spec": pod}})
    cluster.aws.cloud.settle()
    assert cluster.kubernetes(f"/apis/batch/v1/namespaces/{apps.name}/jobs/once")["status"]["succeeded"] == 1
