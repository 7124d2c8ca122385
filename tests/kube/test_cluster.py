"""One real API server, shared by these tests and put back in order after each."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock

import pytest

from eks_components.facts.managers import REHEARSAL
from eks_components.rehearsal.workloads.api import Api
from eks_components.rehearsal.workloads.census import Census
from eks_components.rehearsal.workloads.watch import Watch
from eks_components.sandbox import tools
from eks_components.sandbox.kube import (
    AccessEntry,
    AccessPolicy,
    FargateProfile,
    Kube,
    MalformedAwsAuth,
    ManagedBy,
    Planes,
    Selector,
    Taint,
    aws_auth,
)
from eks_components.sandbox.kube.api import path_of
from tests.kube.support import CALLERS, DEVELOPER, NODES, SETTINGS, Client, machine, role, token

pytestmark = pytest.mark.sandbox

AWS_AUTH = aws_auth.PATH
CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
NAMESPACES = "/api/v1/namespaces"
MANAGED = machine(managed=ManagedBy("a"))
ADMIN_ROW = f"- {{rolearn: '{DEVELOPER.arn}', username: dev, groups: ['system:masters']}}"


@pytest.fixture(scope="module")
def kube(tmp_path_factory):
    planes = Planes(tmp_path_factory.mktemp("kube"), tools.install().bin_dir)
    kube = Kube(planes, CALLERS.get, lambda role: True)
    yield kube
    kube.close()


@pytest.fixture(scope="module")
def shared(kube):
    return kube.create_cluster(SETTINGS)


@pytest.fixture
def admin(shared):
    return Client(shared, shared.admin_kubeconfig()["users"][0]["user"]["token"])


@pytest.fixture
def cluster(shared, admin):
    yield shared
    shared.on_change = None
    shared.set_delay(0)
    shared.set_machines("a", [])
    shared.set_fargate_profiles([])
    shared.set_auto_mode(None, (), enabled=False)
    shared.set_access_entries([])
    shared.set_auth_mode("CONFIG_MAP")
    admin.call("DELETE", AWS_AUTH)
    shared.install_addon("vpc-cni", "default")
    shared.install_addon("coredns", "default")
    shared.settle()


@pytest.fixture
def developer(cluster):
    return Client(cluster, token("DEVELOPER"))


def grant(cluster, policy, namespaces=None):
    arn = f"arn:aws:eks::aws:cluster-access-policy/AmazonEKS{policy}Policy"
    cluster.set_auth_mode("API")
    cluster.set_access_entries([AccessEntry(DEVELOPER, policies=[AccessPolicy(arn, namespaces)])])


def join(cluster, *machines):
    cluster.add_node_role(NODES.arn, "linux")
    return cluster.set_machines("a", machines or [MANAGED])


def mappings(admin):
    return aws_auth.parse(admin.get(AWS_AUTH)["data"])


def coredns_nodes(cluster, admin):
    cluster.settle()
    pods = admin.get("/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app=kube-dns")["items"]
    return [pod["spec"]["nodeName"] for pod in pods if pod["status"]["phase"] == "Running"]


def test_a_lock_out_takes_effect_on_the_next_request(cluster, admin, developer):
    assert developer.status(NAMESPACES) == 401
    admin.create(CONFIG_MAPS, "aws-auth", data={"mapRoles": ADMIN_ROW})
    assert developer.status(NAMESPACES) == 200
    assert developer.call("DELETE", AWS_AUTH).status == 200
    assert developer.status(NAMESPACES) == 401
    assert Client(cluster, token("CREATOR")).status(NAMESPACES) == 200


def test_a_caller_cannot_name_itself(developer):
    claim = {"X-Remote-User": "me", "X-Remote-Group": "system:masters"}
    assert developer.call("GET", NAMESPACES, headers=claim).status == 401


def test_an_entry_with_no_policy_gets_in_and_may_do_nothing(cluster, developer):
    cluster.set_auth_mode("API")
    cluster.set_access_entries([AccessEntry(DEVELOPER)])
    assert developer.status(NAMESPACES) == 403
    assert not cluster.is_admin(CALLERS["DEVELOPER"])


def test_the_cluster_admin_policy_allows_all_until_it_is_taken_away(cluster, developer):
    grant(cluster, "ClusterAdmin")
    assert developer.status("/api/v1/secrets") == 200
    assert cluster.is_admin(CALLERS["DEVELOPER"])
    grant(cluster, "View")
    assert (developer.status("/api/v1/secrets"), developer.status("/api/v1/pods")) == (403, 200)
    assert developer.create(CONFIG_MAPS, "x").status == 403


def test_a_policy_holds_only_in_its_namespaces(cluster, admin, developer):
    admin.create(NAMESPACES, "team-a")
    grant(cluster, "Edit", ["team-*"])
    assert developer.create(f"{NAMESPACES}/team-a/configmaps", "x").status == 201
    assert developer.create(CONFIG_MAPS, "x").status == 403
    assert developer.status("/api/v1/pods") == 403


def test_a_group_can_be_bound_to_a_built_in_role(cluster, admin, developer):
    cluster.set_auth_mode("API")
    cluster.set_access_entries([AccessEntry(DEVELOPER, groups=["équipe"])])
    binding = {
        "roleRef": {"kind": "ClusterRole", "name": "view"},
        "subjects": [{"kind": "Group", "name": "équipe"}],
    }
    admin.create("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", "viewers", **binding)
    assert developer.status("/api/v1/pods") == 200


def test_eks_creates_aws_auth_and_a_later_create_finds_it_there(cluster, admin):
    cluster.add_node_role(NODES.arn, "linux")
    cluster.add_node_role(NODES.arn, "linux")
    assert [row.arn for row in mappings(admin).roles] == [NODES.canonical_arn]
    assert [entry["manager"] for entry in admin.get(AWS_AUTH)["metadata"]["managedFields"]] == ["vpcLambda"]
    assert admin.create(CONFIG_MAPS, "aws-auth").json()["message"] == 'configmaps "aws-auth" already exists'


def test_eks_keeps_the_rows_of_others(cluster, admin):
    admin.create(CONFIG_MAPS, "aws-auth", data={"mapRoles": ADMIN_ROW, "mapAccounts": '- "000000000000"'})
    before = mappings(admin)
    cluster.add_node_role(NODES.arn, "windows")
    assert "eks:kube-proxy-windows" in mappings(admin).roles[1].groups
    cluster.remove_node_role(NODES.arn)
    assert (mappings(admin).roles, mappings(admin).accounts) == (before.roles, ("000000000000",))


def test_eks_does_not_edit_a_malformed_aws_auth(cluster, admin):
    admin.create(CONFIG_MAPS, "aws-auth", data={"mapRoles": "- rolearn: ["})
    with pytest.raises(MalformedAwsAuth):
        cluster.add_node_role(NODES.arn, "linux")


def test_a_slow_endpoint_holds_callers_but_not_eks(cluster):
    cluster.hold_until_aws_auth(600)
    with ThreadPoolExecutor() as threads:
        create = threads.submit(Client(cluster, token("CREATOR")).create, CONFIG_MAPS, "aws-auth")
        assert not wait([create], timeout=0.5).done
        cluster.add_node_role(NODES.arn, "linux")
        assert create.result().status == 409


def test_a_machine_joins_when_its_role_is_mapped_and_drops_out_when_it_is_not(cluster, admin):
    changes = []
    cluster.on_change = lambda: changes.append([node.ready for node in cluster.nodes()])
    assert not cluster.set_machines("a", [MANAGED])[0].registered
    assert admin.get("/api/v1/nodes")["items"] == []
    cluster.add_node_role(NODES.arn, "linux")
    assert cluster.nodes()[0].ready
    admin.call("DELETE", AWS_AUTH)
    assert changes == [[False]]
    (node,) = admin.get("/api/v1/nodes")["items"]
    assert node["status"]["conditions"][0]["status"] == "Unknown"


def test_nodes_are_ready_once_there_is_a_cni(cluster):
    cluster.remove_addon("vpc-cni")
    assert not join(cluster)[0].ready
    cluster.install_addon("vpc-cni", "v1")
    assert cluster.nodes()[0].ready


def test_a_managed_node_follows_its_groups_labels_and_keeps_its_version(cluster, admin):
    join(cluster, machine(managed=ManagedBy("a", {"old": "x"})))
    cluster.set_version("1.34")
    join(cluster, machine(managed=ManagedBy("a", {"new": "x", "not valid": "x"})))
    (node,) = admin.get("/api/v1/nodes")["items"]
    assert {"old", "new"} & node["metadata"]["labels"].keys() == {"new"}
    assert node["status"]["nodeInfo"]["kubeletVersion"].startswith("v1.33.")
    assert admin.get("/version")["gitVersion"].startswith("v1.34.")


def test_coredns_runs_only_on_a_linux_node_that_it_tolerates(cluster, admin):
    windows = machine(2, os="windows", managed=ManagedBy("a"))
    tainted = machine(3, managed=ManagedBy("a", taints=[Taint("only", "web", "NO_SCHEDULE")]))
    assert all(node.ready for node in join(cluster, windows, tainted))
    cluster.settle()
    assert not cluster.addon_health("coredns").healthy
    cluster.install_addon(
        "coredns", "v1", {"replicaCount": 3, "tolerations": [{"key": "only", "value": "web"}]}
    )
    assert coredns_nodes(cluster, admin) == [tainted.private_dns] * 3
    assert cluster.addon_health("coredns").healthy
    join(cluster, windows)
    assert coredns_nodes(cluster, admin) == []


def test_fargate_takes_pods_that_are_newer_than_a_profile_whose_role_is_mapped(cluster, admin):
    pods = role("pods")
    cluster.set_fargate_profiles([FargateProfile("dns", pods, [Selector("kube-*", {"k8s-app": "kube-dns"})])])
    cluster.add_node_role(pods.arn, "fargate")
    assert coredns_nodes(cluster, admin) == []
    cluster.remove_node_role(pods.arn)
    cluster.install_addon("coredns", "v1", {"computeType": "Fargate"})
    assert coredns_nodes(cluster, admin) == []
    cluster.add_node_role(pods.arn, "fargate")
    assert [name[:11] for name in set(coredns_nodes(cluster, admin))] == ["fargate-ip-"] * 2
    cluster.set_fargate_profiles([])
    assert (coredns_nodes(cluster, admin), admin.get("/api/v1/nodes")["items"]) == ([], [])


@pytest.mark.soak
def test_fargate_takes_a_pod_made_by_hand_only_if_the_profile_came_first(cluster, admin):
    pods, spec = f"{NAMESPACES}/default/pods", {"containers": [{"name": "app", "image": "app"}]}
    admin.create(pods, "early", spec=spec)
    cluster.add_node_role(NODES.arn, "fargate")
    cluster.set_fargate_profiles([FargateProfile("apps", NODES, [Selector("default")])])
    admin.create(pods, "late", spec=spec)
    cluster.settle()
    phases = {pod["metadata"]["name"]: pod["status"]["phase"] for pod in admin.get(pods)["items"]}
    admin.call("DELETE", pods)
    assert phases == {"early": "Pending", "late": "Running"}


def test_auto_mode_starts_a_node_for_waiting_pods_and_ends_it_after_them(cluster, admin):
    cluster.set_auth_mode("API")
    cluster.set_auto_mode(NODES, ["general-purpose", "system"], enabled=True)
    cluster.settle()
    assert cluster.nodes() == []
    cluster.set_access_entries([AccessEntry(NODES, "EC2")])
    cluster.settle()
    (node,) = cluster.nodes()
    assert coredns_nodes(cluster, admin) == [node.name] * 2
    cluster.remove_addon("coredns")
    cluster.settle()
    assert cluster.nodes() == []


@pytest.mark.parametrize(("manager", "is_tracked"), [("kubectl-create", True), (REHEARSAL, False)])
def test_only_what_somebody_may_apply_keeps_its_field_managers(cluster, admin, manager, is_tracked):
    labels, path = {"app": manager}, "/apis/apps/v1/namespaces/default/deployments"
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    head = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": manager}}
    spec = {"replicas": 1, "selector": {"matchLabels": labels}, "template": template}
    join(cluster, MANAGED)
    assert admin.call("POST", f"{path}?fieldManager={manager}", head | {"spec": spec}).status == 201
    cluster.settle()
    made = admin.get(f"{path}/{manager}")
    (pod,) = admin.get(f"/api/v1/pods?labelSelector=app={manager}")["items"]
    applying = {"Content-Type": "application/apply-patch+yaml"}
    scaled = admin.call(
        "PATCH", f"{path}/{manager}?fieldManager=b", head | {"spec": {"replicas": 2}}, applying
    )
    admin.call("DELETE", f"{path}/{manager}")
    cluster.settle()
    assert made["status"]["readyReplicas"] == 1
    assert ("managedFields" in made["metadata"], "managedFields" in pod["metadata"]) == (is_tracked, False)
    assert scaled.status == 409  # Either way, a field that has a value is not taken unasked.


@pytest.mark.long
def test_a_rehearsals_watch_misses_nothing_when_the_server_ends_it_for_being_slow(cluster, tmp_path):
    (file := tmp_path / "kubeconfig").write_text(json.dumps(cluster.admin_kubeconfig()))
    api = Api(Mock(admin_kubeconfig=file, endpoint=cluster.endpoint, certificate_authority=cluster.ca_data))
    api.watch, all_written = Mock(wraps=api.watch), threading.Event()

    def census():
        items, revision = api.listing("ConfigMap")
        return Census({"ConfigMap": items}, {"ConfigMap": revision})

    head = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "slow", "namespace": "default"}}
    api.create(head | {"data": {"bulk": "x" * 300_000}})  # Soon more than the connections hold.
    with closing(
        Watch(api, "ConfigMap", census(), lambda it: all_written.wait() and it["data"]["n"])
    ) as watch:
        written = [str(number) for number in range(150)]
        for number in written:
            cluster.api.patch(path_of(head), {"data": {"n": number}})
        all_written.set()
        assert [event.value for event in watch.until(census())] == written
    api.delete(head)
    assert api.watch.call_count > 1


def test_a_claim_that_the_controller_saw_before_its_volume_is_bound_when_the_cluster_has_settled(cluster):
    """Its two watches can overtake each other, even if the volume was made first."""

    def late(kind, spec, **scope):
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": "late", **scope}, "spec": spec}

    modes, size = {"accessModes": ["ReadWriteOnce"]}, {"storage": "1Gi"}
    asked = modes | {"volumeName": "late", "resources": {"requests": size}}
    claim = late("PersistentVolumeClaim", asked, namespace="default")
    volume = late("PersistentVolume", modes | {"capacity": size, "csi": {"driver": "a", "volumeHandle": "a"}})
    mounts = {"volumes": [{"name": "a", "persistentVolumeClaim": {"claimName": "late"}}]}
    pod = late("Pod", mounts | {"containers": [{"name": "a", "image": "a"}]}, namespace="default")
    join(cluster, MANAGED)
    for item in (claim, pod, volume):
        cluster.api.create(item, "test")
        cluster.settle()
    phase = cluster.api.get(path_of(pod))["status"]["phase"]
    for item in (pod, claim, volume):
        cluster.api.delete(path_of(item))
    assert phase == "Running"


def test_a_namespace_is_deleted_with_what_is_in_it(cluster, admin):
    admin.create(NAMESPACES, "doomed")
    admin.create(f"{NAMESPACES}/doomed/configmaps", "x")
    assert admin.status(f"{NAMESPACES}/doomed/serviceaccounts/default") == 200
    admin.call("DELETE", f"{NAMESPACES}/doomed")
    assert admin.status(f"{NAMESPACES}/doomed") == 404
    assert admin.status(f"{NAMESPACES}/doomed/configmaps/x") == 404


def test_a_finalizer_holds_a_namespace_until_it_is_lifted(cluster, admin):
    held = f"{NAMESPACES}/held"
    admin.create(NAMESPACES, "held")
    admin.call("POST", f"{held}/configmaps", {"metadata": {"name": "x", "finalizers": ["example.com/hold"]}})
    admin.call("DELETE", held)
    assert admin.status(held) == 200
    lift = {"metadata": {"finalizers": None}}
    admin.call("PATCH", f"{held}/configmaps/x", lift, {"Content-Type": "application/merge-patch+json"})
    cluster.settle()
    assert admin.status(held) == 404


def test_an_answer_with_no_body_leaves_nothing_on_the_connection(cluster, admin):
    aggregated = {"Accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}
    tag = admin.call("GET", "/api", headers=aggregated).headers["ETag"]
    answer = admin.call("GET", "/api", headers=aggregated | {"If-None-Match": tag})
    assert (answer.status, answer.headers.get("Transfer-Encoding")) == (304, None)
    assert admin.status(NAMESPACES) == 200


def test_there_are_no_logs_to_read(cluster, admin):
    assert admin.status("/api/v1/namespaces/kube-system/pods/any/log") == 501


def test_a_second_cluster_is_separate_and_takes_the_machines_that_name_it(kube, cluster, admin):
    other = kube.create_cluster(replace(SETTINGS, name="other", service_cidr="fd00:1::/108"))
    other.add_node_role(NODES.arn, "linux")
    assert admin.status(AWS_AUTH) == 404
    assert other.ca_data != cluster.ca_data
    assert Client(other, token("CREATOR")).status(NAMESPACES) == 401
    script = "#!/bin/sh\n/etc/eks/bootstrap.sh {}"
    machines = [
        machine(n, os="al2", user_data=script.format(name).encode())
        for n, name in enumerate(["other", "none"])
    ]
    assert [node.ready for node in kube.set_machines("asg", machines)] == [True, False]
    other.delete()
