"""After any one failed AWS call, a plain `up` that succeeds has made the cloud match the spec.

The project here has no `refresh: always`, as a user's own may not.
"""

import os
import random

import pytest

from tests.day_two.live import Live
from tests.faults.specs import ONE_GROUP
from tests.support.runs import done
from tests.support.specs import SELF_MANAGED, edited, loadable, role

pytestmark = [pytest.mark.sandbox, pytest.mark.long]

FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))


def revision(number):
    """Each differs from the last in a setting of every kind that is changed in place."""
    text, odd = str(number), bool(number % 2)
    statement = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": f"arn:aws:s3:::bucket-{text}/*"}
    group = {"disk_gb": 30 + number, "max_size": 3 + number}
    return edited(
        ONE_GROUP,
        {
            "resource_tags": {"revision": text},
            "encryption": True,
            "endpoint": {"public": True, "public_cidrs": [f"203.0.{number}.0/24"]},
            "logs": {"types": ["audit", "api"][: 1 + odd], "retention_days": 30 if odd else 60},
            "security_group": {"rules": {"in": {"port": 8000 + number, "cidr": "10.9.0.0/16"}}},
            "role": {"inline_policies": {"read": {"Version": "2012-10-17", "Statement": [statement]}}},
            "access_entries": {"ops": {"principal": role("ops"), "groups": [f"ops-{text}"]}},
            "addons": {"vpc-cni": {"values": {"env": {"WARM_IP_TARGET": text}}}},
            "node_groups": {"a": {**group, "labels": {"revision": text}}, "b": {**group, **SELF_MANAGED}},
        },
    )


def retry_until_it_matches(stack):
    """Says whether a refresh was asked for."""
    result = stack.up()
    if not result.ok:
        assert "--refresh" in result.output, result.output
        stack.up("--refresh", check=True)
    assert done(stack.preview("--refresh", check=True)) == []
    return not result.ok


def fail_in_turn(sandbox, seed, most):
    stack, cloud = sandbox.stack(spec=revision(1)), sandbox.cloud
    cloud.fail("eks:CreateNodegroup")
    assert not stack.up().ok
    retry = stack.up(check=True)  # AWS agrees with the state, so no refresh is asked for.
    assert "deprecated" not in retry.output
    start = len(cloud.journal())
    stack.set_spec(revision(2))
    stack.up(check=True)
    actions = sorted({f"{call.service}:{call.action}" for call in cloud.journal(start)})
    writes = {f"{call.service}:{call.action}" for call in cloud.journal(start) if call.mutating}
    random.Random(seed).shuffle(actions)
    actions.sort(key=lambda action: action not in writes)
    asked = []
    for number, action in enumerate(actions[:most], 3):
        print(action)
        nodes, start = {node.instance_id for node in cloud.nodes()}, len(cloud.journal())
        stack.set_spec(revision(number))
        cloud.fail(action)
        stack.up()
        failed = [call for call in cloud.journal(start) if call.error == "AccessDenied"]
        assert failed or action not in writes  # Not every update makes every read.
        cloud.clear_faults()
        asked.append(retry_until_it_matches(stack))
        assert nodes.isdisjoint(node.instance_id for node in cloud.nodes())
    assert any(asked)


def test_a_plain_retry_succeeds_only_once_the_cloud_matches(sandbox):
    fail_in_turn(sandbox, FIRST_SEED, most=2)


@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_it_is_so_for_every_call_of_an_update(sandbox):
    fail_in_turn(sandbox, FIRST_SEED + 1, most=None)


@pytest.mark.soak
def test_it_is_so_for_resources_that_a_second_call_finishes(sandbox):
    spec = edited(revision(1), {"network": None})
    stack, cloud = sandbox.stack(spec=edited(spec, {"network": {"zones": 2}})), sandbox.cloud
    actions = [
        "ec2:AttachInternetGateway",
        "ec2:ModifySubnetAttribute",
        "ec2:ModifyVpcAttribute",
        "iam:AddRoleToInstanceProfile",
        "kms:EnableKeyRotation",
        "logs:PutRetentionPolicy",
    ]
    for action in actions:
        cloud.fail(action)
    flags, runs = [], []
    while not (runs and runs[-1].ok):
        assert len(runs) <= 2 * len(actions), runs[-1].output
        runs.append(stack.up(*flags))
        print(flags, runs[-1].errors)
        assert "Traceback" not in runs[-1].output
        flags = ["--refresh"] if "--refresh" in runs[-1].output else []
    assert {f"{c.service}:{c.action}" for c in cloud.journal() if c.error == "AccessDenied"} == set(actions)
    assert done(stack.preview("--refresh", check=True)) == []


def test_an_endpoint_that_failed_to_close_is_not_called_closed_unless_the_guard_is_out(sandbox):
    live = Live(
        sandbox, **edited(ONE_GROUP, {"endpoint": {"public": True}}) | {"node_groups": None}
    ).created()
    live.stack.set_spec(loadable(edited(live.spec, {"endpoint": None})))
    live.cloud.fail("eks:UpdateClusterConfig")
    assert "AccessDenied" in live.stack.up().output

    assert "Cluster cluster: an earlier update did not finish" in live.stack.up().output
    with live.configured(without="confirmation"):
        live.stack.up(check=True)
    assert live.cluster["resourcesVpcConfig"]["endpointPublicAccess"]

    live.stack.up("--refresh", check=True)
    assert not live.cluster["resourcesVpcConfig"]["endpointPublicAccess"]
