import json

import pytest

from tests.components.support import planned, yaml
from tests.support.repository import ROOT

GROUP = {"node_groups": {"system": {}}}
KARPENTER = GROUP | {"karpenter": {"install": True}}
ON_FARGATE = {"irsa": True, "fargate_profiles": {"system": {"selectors": [{"namespace": "kube-system"}]}}}
LOCAL_CHART = {"chart": "./web", "namespace": "web"}
POOL = "kubernetes:karpenter.sh/v1:NodePool"
CLASS = "kubernetes:karpenter.k8s.aws/v1:EC2NodeClass"
AUTO_CLASS = "kubernetes:eks.amazonaws.com/v1:NodeClass"
BALANCER = "aws-load-balancer-controller"


def release(plan, name):
    return plan.one("Release", name=name)


def values(plan, name):
    return release(plan, name).inputs["values"]


def policy(plan, role):
    return json.loads(plan.one("iam.RolePolicy", f"{role}-*").inputs["policy"])


def with_pool(cluster=KARPENTER, options=None, **pool):
    return planned(options, **cluster, node_pools={"apps": pool})


def published(path):
    """A file of the project that makes the controller."""
    file = ROOT.parent / "shared" / "public" / path
    if not file.exists():
        pytest.skip("../shared is absent")
    return yaml(file.read_text())
