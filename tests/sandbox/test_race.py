"""The race for aws-auth: a managed group makes EKS write it while a slow endpoint holds the deployer up."""

import pytest

from tests.support.by_hand import RACING
from tests.support.runs import ends_before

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
SLOW_SECONDS = 15  # Ample for a group that does not wait to get its launch template and start.
WITHOUT_EDGES = """
import os, pulumi
from pulumi_kubernetes.core.v1 import ConfigMap
from eks_components import Platform, load_spec

def drop_edges_to_aws_auth(args):
    if isinstance(args.opts.depends_on, list) and not args.type_.startswith("kubernetes:"):
        args.opts.depends_on = [edge for edge in args.opts.depends_on if not isinstance(edge, ConfigMap)]
    return pulumi.ResourceTransformationResult(args.props, args.opts)

pulumi.runtime.register_stack_transformation(drop_edges_to_aws_auth)
Platform("cluster", load_spec(os.environ["SPEC_FILE"]))
"""


def writers_of_aws_auth(sandbox):
    return {entry["manager"] for entry in sandbox.kube_get("configmap/aws-auth")["metadata"]["managedFields"]}


def test_a_plain_program_loses_the_race_and_so_does_its_retry(sandbox):
    sandbox.cloud.slow_endpoint(300)  # It ends as soon as EKS has written aws-auth.
    stack = sandbox.stack(program=RACING)
    first = stack.up()
    assert ALREADY_EXISTS in first.errors[0]
    assert writers_of_aws_auth(sandbox) == {"vpcLambda"}
    assert ALREADY_EXISTS in stack.up().errors[0]


def aws_auth_was_written_first(result):
    return ends_before(result, "create ConfigMap *", "create NodeGroup *")


def assert_healthy(sandbox):
    assert "000000000000" in sandbox.kube_get("configmap/aws-auth")["data"]["mapAccounts"]
    assert {node.ready for node in sandbox.cloud.nodes()} == {True}


def test_platform_wins_it_because_its_group_waits(sandbox):
    sandbox.cloud.slow_endpoint(SLOW_SECONDS)
    assert aws_auth_was_written_first(sandbox.stack(spec=SPEC).up(check=True))
    assert_healthy(sandbox)


@pytest.mark.soak
def test_with_its_edges_taken_out_platform_loses_it_and_is_saved_by_the_upsert(sandbox):
    sandbox.cloud.slow_endpoint(SLOW_SECONDS)
    assert not aws_auth_was_written_first(sandbox.stack(spec=SPEC, program=WITHOUT_EDGES).up(check=True))
    assert_healthy(sandbox)
