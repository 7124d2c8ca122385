"""Which of a user's objects are applied, and in what form."""

import pytest

from eks_components import InputError
from eks_components.rehearsal.workloads.selection import MAX_PODS, read_workloads
from tests.support.specs import edited
from tests.support.workloads import budget, deployment, pod, written


def owned(item, kind, name):
    return edited(item, {"metadata": {"ownerReferences": [{"kind": kind, "name": name, "controller": True}]}})


def other(api_version, kind, **fields):
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": "it", "namespace": "shop"},
        **fields,
    }


def names(workloads):
    return [f"{each.kind} {each.name}" for each in workloads.objects]


def test_of_a_dump_only_what_no_controller_will_make_is_applied(tmp_path):
    workloads = read_workloads(
        written(
            tmp_path,
            owned(pod("web-abc-1"), "ReplicaSet", "web-abc"),
            owned(deployment("web-abc", kind="ReplicaSet"), "Deployment", "web"),
            deployment("web"),
            owned(deployment("canary-1", kind="ReplicaSet"), "Rollout", "canary"),
            owned(deployment("canary-0", 0, kind="ReplicaSet"), "Rollout", "canary"),
            owned(pod("postgres-1"), "Cluster", "postgres"),
            owned(pod("nightly-1"), "Job", "nightly"),
            pod("done") | {"status": {"phase": "Succeeded"}},
            pod("debug"),
            budget("web"),
            other("v1", "Secret"),
            other("apps.kruise.io/v1beta1", "StatefulSet"),
            other("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
        )
    )
    assert names(workloads) == [
        "Deployment web",
        "ReplicaSet canary-1",
        "Pod debug",
        "PodDisruptionBudget web",
    ]
    assert workloads.skipped == {
        "Pod": 4,
        "ReplicaSet": 2,
        "Secret": 1,
        "StatefulSet": 1,
        "ValidatingWebhookConfiguration": 1,
    }
    assert [each.name for each in workloads.orphans] == ["postgres-1"]


def test_what_tied_an_object_to_its_first_cluster_is_dropped(tmp_path):
    running = edited(
        pod("debug", nodeName="ip-10-0-0-1", priority=5),
        {
            "metadata": {"uid": "1", "resourceVersion": "2", "finalizers": ["x/y"]},
            "status": {"phase": "Running"},
        },
    )
    running["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": "hunter2"}]
    zone = {"key": "topology.ebs.csi.aws.com/zone", "operator": "In", "values": ["us-east-2b"]}
    affinity = {"required": {"nodeSelectorTerms": [{"matchExpressions": [zone]}]}}
    volume = other(
        "v1", "PersistentVolume", spec={"claimRef": {"name": "a", "uid": "1"}, "nodeAffinity": affinity}
    )
    workloads = read_workloads(written(tmp_path, running, volume))
    volume, debug = (each.body for each in workloads.objects)
    assert debug == edited(pod("debug"), {"metadata": {"annotations": {}}})
    assert volume["spec"]["claimRef"] == {"name": "a"}
    assert "topology.kubernetes.io/zone" in str(volume)
    assert workloads.region == "us-east-2"


@pytest.mark.parametrize(("replicas", "expected"), [(None, 3), (1, 3), (5, 5), (0, 0)])
def test_an_autoscalers_minimum_counts(tmp_path, replicas, expected):
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": 3}
    autoscaler = other("autoscaling/v2", "HorizontalPodAutoscaler", spec=spec)
    (web,) = read_workloads(written(tmp_path, deployment("web", replicas), autoscaler)).objects
    assert web.body["spec"]["replicas"] == expected


def test_an_object_that_is_given_twice_is_applied_once(tmp_path):
    assert names(read_workloads(written(tmp_path, deployment("a"), deployment("a")))) == ["Deployment a"]


@pytest.mark.parametrize(
    ("items", "words"),
    [
        ([deployment("a", MAX_PODS), pod("b")], f"has {MAX_PODS + 1:,} pods, and the limit is {MAX_PODS:,}"),
        ([deployment("a", "three")], "apps.json:1: Deployment a: spec.replicas: 'three' is not a number"),
        ([deployment("a", 1), deployment("a", 2)], "apps.json:2: Deployment a: differs from the one at "),
        ([deployment("")], "this Deployment has no name"),
        ([other("v1", "Service")], "holds no Deployment"),
    ],
)
def test_bad_input_is_refused_with_its_place(tmp_path, items, words):
    with pytest.raises(InputError, match=words):
        read_workloads(written(tmp_path, *items))


@pytest.mark.parametrize("spec", [None, 3, [], {"template": []}, {"template": {"spec": {"containers": 1}}}])
def test_an_object_of_the_wrong_shape_is_left_for_the_api_server_to_refuse(tmp_path, spec):
    assert names(read_workloads(written(tmp_path, other("apps/v1", "Deployment", spec=spec)))) == [
        "Deployment it"
    ]
