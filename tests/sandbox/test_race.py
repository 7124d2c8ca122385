"""The race for aws-auth: a managed group makes EKS write it while a slow endpoint holds the deployer up."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.sandbox

ALREADY_EXISTS = 'configmaps "aws-auth" already exists'
SPEC = {
    "name_prefix": "race",
    "version": "1.34",
    "auth_mode": "CONFIG_MAP",
    "network": {"zones": 2},
    "aws_auth": {"accounts": ["000000000000"]},
    "node_groups": {"a": {}},
}


def writers_of_aws_auth(sandbox):
    return {entry["manager"] for entry in sandbox.kube_get("configmap/aws-auth")["metadata"]["managedFields"]}


def test_a_plain_program_loses_the_race_and_so_does_its_retry(sandbox):
    sandbox.cloud.slow_endpoint(300)  # It ends as soon as EKS has written aws-auth.
    stack = sandbox.stack(program=Path(__file__).parent / "programs" / "racing.py")
    first = stack.up()
    assert ALREADY_EXISTS in first.errors[0]
    assert writers_of_aws_auth(sandbox) == {"vpcLambda"}
    assert ALREADY_EXISTS in stack.up().errors[0]


def test_platform_wins_it_because_its_group_waits(sandbox):
    sandbox.cloud.slow_endpoint(8)
    sandbox.stack(spec=SPEC).up(check=True)
    assert "vpcLambda" not in writers_of_aws_auth(sandbox)
    assert "000000000000" in sandbox.kube_get("configmap/aws-auth")["data"]["mapAccounts"]
    assert {node.ready for node in sandbox.cloud.nodes()} == {True}
