"""What a clean-up waits for and what it names, against answers that are written out here."""

import pytest

from eks_components.components.actions import cleanup
from eks_components.components.actions.api_server import Unreachable
from eks_components.components.actions.aws_cli import AwsFailure
from eks_components.components.actions.failure import Stopped

EBS = "ebs.csi.aws.com"
NO_BALANCERS = {"LoadBalancers": [], "TargetGroups": [], "SecurityGroups": [], "Reservations": []}


class World:
    """Stands for both the cluster and AWS. An object with `looks` goes after it has been listed so often."""

    def __init__(self, aws=None, **objects):
        self.objects, self.aws = objects, NO_BALANCERS | (aws or {})

    def get(self, path):
        return next(iter(self.objects.get(path.split("/")[-2], ())), None)

    def items(self, path, **_):
        for each in self.objects.get(path.rpartition("/")[2], ()):
            each["looks"] = each.get("looks", float("inf")) - 1
            if each["looks"] >= 0:
                yield each

    def __call__(self, *_):
        if failure := self.aws.get("failure"):
            raise AwsFailure(failure)
        return self.aws


@pytest.fixture
def run(monkeypatch):
    def clean_up(job, world, subject="", timeout="0s", api=None):
        monkeypatch.setattr(cleanup, "ApiServer", api or (lambda _: world))
        monkeypatch.setattr(cleanup, "AwsCli", lambda *_: world)
        monkeypatch.setattr(cleanup, "GRACE", "0s")
        reach = {"kubeconfig": "", "login": {"region": "eu-west-1"}}
        props = {"job": job, "subject": subject, "timeout": timeout, "cluster": "demo", "vpc_id": "vpc-1"}
        try:
            cleanup.clean_up(props | {"reach": reach})
        except Stopped as error:
            return [line.strip() for line in str(error).splitlines()[1:]] or str(error)
        return None

    return clean_up


def thing(name, spec=None, status=None, **metadata):
    return {
        "metadata": {"name": name, "namespace": "shop", **metadata},
        "spec": spec or {},
        "status": status or {},
    }


def volume(id_, claim, phase="Bound", policy="Retain", driver=EBS):
    spec = {
        "csi": {"driver": driver, "volumeHandle": id_},
        "claimRef": {"namespace": "shop", "name": claim},
        "persistentVolumeReclaimPolicy": policy,
    }
    return thing(id_, spec, {"phase": phase}, namespace=None)


def test_only_what_the_controller_holds_is_named(run):
    world = World(
        ingresses=[thing("a", finalizers=["group.ingress.k8s.aws/all"]), thing("nginx")],
        services=[
            thing("b", finalizers=["service.k8s.aws/resources"]),
            thing("classic", finalizers=["service.kubernetes.io/load-balancer-cleanup"]),
        ],
        targetgroupbindings=[
            thing("c", finalizers=["elbv2.k8s.aws/resources"]),
            thing("its-own", finalizers=["elbv2.k8s.aws/resources"], labels={"ingress.k8s.aws/stack": "all"}),
        ],
    )
    assert run("balancers", world) == [
        "Ingress shop/a: kubectl delete ingress a -n shop",
        "Service shop/b: kubectl delete service b -n shop",
        "TargetGroupBinding shop/c: kubectl delete targetgroupbinding c -n shop",
    ]


def test_what_is_being_deleted_is_waited_for_until_the_deadline(run):
    going = thing("a", finalizers=["ingress.k8s.aws/resources"], deletionTimestamp="now")
    assert run("balancers", World(ingresses=[going | {"looks": 2}]), timeout="1m") is None
    (line,) = run("balancers", World(ingresses=[going]))
    assert line.endswith("kubectl describe ingress a -n shop")


def test_a_balancer_that_has_lost_its_object_is_named_and_another_clusters_is_not(run):
    def world(cluster):
        balancer = {"LoadBalancerArn": "arn", "LoadBalancerName": "k8s-a", "VpcId": "vpc-1"}
        tags = [{"ResourceArn": "arn", "Tags": [{"Key": "elbv2.k8s.aws/cluster", "Value": cluster}]}]
        return World({"LoadBalancers": [balancer], "TagDescriptions": tags})

    assert run("balancers", world("other")) is None
    assert run("balancers", world("demo")) == [
        "The balancer k8s-a: aws elbv2 delete-load-balancer --load-balancer-arn arn --region eu-west-1"
    ]


def test_a_deployer_who_may_not_ask_aws_is_warned(run, capsys):
    assert run("balancers", World({"failure": "AccessDenied"})) is None
    assert "AccessDenied" in capsys.readouterr().err


def test_a_cluster_that_does_not_answer_stops_it_unless_it_is_gone(run):
    def silent(_):
        raise Unreachable("it gave no answer")

    assert "reaches the cluster" in run("balancers", World({"clusters": ["demo"]}), api=silent)
    assert run("balancers", World({"clusters": []}), api=silent) is None
    left = World({"clusters": [], "Reservations": [{"Instances": [{"InstanceId": "i-1"}]}]})
    assert "terminate-instances --instance-ids i-1" in run("karpenter", left, api=silent)[0]


def test_karpenter_waits_for_its_own_pools_and_not_for_auto_modes(run):
    def pool(name, group):
        return thing(name, {"template": {"spec": {"nodeClassRef": {"group": group}}}}, namespace=None)

    world = World(nodepools=[pool("mine", "karpenter.k8s.aws"), pool("system", "eks.amazonaws.com")])
    assert run("karpenter", world) == ["NodePool mine: kubectl delete nodepool mine"]


def test_a_pool_names_what_holds_its_nodes_and_a_pool_that_stays_is_not_waited_for(run):
    objects = {
        "nodes": [thing("node-1")],
        "pods": [thing("job", {"nodeName": "node-1"}, annotations={"karpenter.sh/do-not-disrupt": "true"})],
        "poddisruptionbudgets": [
            thing("tight", {"selector": {}}),
            thing("loose", {"selector": {}}, {"disruptionsAllowed": 1}),
        ],
    }
    assert [line.partition(": ")[2] for line in run("pool", World(**objects), "apps")[:2]] == [
        "kubectl delete pdb tight -n shop",
        "kubectl annotate pod job -n shop karpenter.sh/do-not-disrupt-",
    ]
    assert run("pool", World(**objects, nodepools=[thing("apps")]), "apps") is None


def test_a_driver_stays_while_a_pod_has_its_volume_and_then_names_the_data_that_is_kept(run, capsys):
    volumes = [volume("vol-1", "data"), volume("vol-2", "other", driver="another.example.com")]
    owner = {"kind": "ReplicaSet", "name": "db-abc", "controller": True}

    def pod(claim, **metadata):
        return thing(
            "db-abc-1",
            {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": claim}}]},
            **metadata,
        )

    pods = [pod("data", ownerReferences=[owner], labels={"pod-template-hash": "abc"}), pod("other")]
    assert run("driver", World(persistentvolumes=volumes, pods=pods), EBS) == [
        "Deployment shop/db: kubectl delete deployment db -n shop"
    ]
    assert run("driver", World(persistentvolumes=volumes), EBS) is None
    (warning,) = capsys.readouterr().err.splitlines()
    assert "the claim shop/data" in warning
    assert warning.endswith("aws ec2 delete-volume --volume-id vol-1 --region eu-west-1")
    assert run("driver", World(persistentvolumes=[volume("vol-3", "a", "Released", "Delete")]), EBS)
