"""The library under Pulumi's own `set_mocks`, where no guard runs and every lookup gives `{}`."""

import json
import subprocess
import sys
from collections import Counter

import pytest

from eks_components import Platform, load_spec
from eks_components.testing import plan
from tests.components.support import spec
from tests.support.repository import ROOT

STACKS = {
    path.name: load_spec(path).model_dump(mode="json", exclude_unset=True)
    for path in sorted(ROOT.glob("stacks/Pulumi.*.yaml"))
}
OWN_VPC = spec(
    endpoint={"public": True, "private": False, "public_cidrs": ["203.0.113.0/24"]},
    service_cidr="172.20.0.0/16",
    irsa=True,
    auth_mode="CONFIG_MAP",
    karpenter={"mode": "irsa"},
    addons={"aws-ebs-csi-driver": {}},
    node_groups={
        "a": {"kind": "self_managed", "zones": ["eu-west-1a"], "max_pods": 20},
        "b": {"release_version": "latest"},
        "c": {"os": "windows"},
    },
    overrides={"iam.Role/*": {"max_session_duration": 7200}},
)
SPECS = {**STACKS, "own VPC": OWN_VPC}


def mocked(settings, given=None, preview=False):
    done = subprocess.run(
        [sys.executable, "-m", "tests.components.on_plain_mocks"],
        input=json.dumps({"spec": settings, "given": given or {}, "preview": preview}),
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def in_aws(pairs):
    return Counter(pair for pair in pairs if pair[0].startswith("aws:"))


def planned(settings):
    identity = {"namespace": "added", "service_account": "app"}
    result = plan(lambda: Platform("p", settings).add_workload_identity("added", identity))
    return in_aws((r.type, r.name) for r in result.resources)


@pytest.mark.parametrize("name", SPECS)
def test_the_same_resources_are_made_and_every_output_has_a_value(name):
    result = mocked(SPECS[name])
    assert in_aws((r["type"], r["name"]) for r in result["made"]) == planned(SPECS[name])
    export = result["outputs"].pop("export")
    assert export["name"] == result["outputs"]["name"]
    assert "null" not in json.dumps(result["outputs"])
    assert "None" not in json.dumps([r["inputs"] for r in result["made"] if r["type"].startswith("aws:")])


def test_the_same_resources_are_made_in_a_mocked_preview():
    result = mocked(OWN_VPC, preview=True)
    assert in_aws((r["type"], r["name"]) for r in result["made"]) == planned(OWN_VPC)


def test_what_the_mocks_do_give_is_kept():
    given = {
        "aws:index/getRegion:getRegion": {"region": "ap-south-1"},
        "aws:eks/cluster:Cluster": {
            "endpoint": "https://mine.invalid",
            "vpcConfig": {"clusterSecurityGroupId": "sg-0aaaaaaaaaaaaaaaa"},
        },
    }
    outputs = mocked(spec(), given)["outputs"]
    assert outputs["endpoint"] == "https://mine.invalid"
    assert outputs["cluster_security_group_id"] == "sg-0aaaaaaaaaaaaaaaa"
    assert "ap-south-1" in outputs["kubeconfig"]
