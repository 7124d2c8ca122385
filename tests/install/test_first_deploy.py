"""What a newcomer's first `pulumi up` does, with the stacks as shipped and the project from `init`."""

import json

import pytest

from eks_components.cli import init
from eks_components.testing import plan_project
from tests.support.repository import ROOT, STACKS, stack_spec

OWN_ACCOUNT = "210987654321"
OWN_RANGE = "198.51.100.7/32"
OWN_VALUES = {
    "203.0.113.0/24": OWN_RANGE,
    "111122223333": OWN_ACCOUNT,
    "Z0123456789ABCDEFGHIJ": "Z1",
    "ami-0123456789abcdef0": "ami-0a1b2c3d4e5f60718",
}
ASKS_FOR = {
    "apps": ["203.0.113.0/24", "111122223333", "Z0123456789ABCDEFGHIJ"],
    "dev": ["203.0.113.0/24"],
    "mixed": ["203.0.113.0/24", "ami-0123456789abcdef0"],
    "private": ["111122223333", "endpoint.private_cidrs"],
    "prod": ["111122223333"],
}


def public_ranges(plan):
    vpc = plan.one("eks.Cluster").inputs["vpcConfig"]
    return (vpc.get("publicAccessCidrs") or ["0.0.0.0/0"]) if vpc["endpointPublicAccess"] else []


def needs_the_endpoint(plan):
    return any(resource.type.startswith("kubernetes:") for resource in plan.resources)


@pytest.mark.parametrize("stack", sorted(set(STACKS) - set(ASKS_FOR)))
def test_a_stack_that_asks_for_nothing_is_private_and_deploys_from_anywhere(stack):
    plan = plan_project(ROOT, stack=stack, account=OWN_ACCOUNT)
    assert (public_ranges(plan), needs_the_endpoint(plan)) == ([], False)


@pytest.mark.parametrize("stack", ASKS_FOR)
def test_in_a_real_account_a_stack_asks_for_its_values_before_it_builds(stack):
    with pytest.raises(Exception, match="needs values of your own") as refusal:
        plan_project(ROOT, stack=stack, account=OWN_ACCOUNT)
    assert [value for value in ASKS_FOR[stack] if value not in str(refusal.value)] == []

    text = json.dumps(stack_spec(stack))
    for example, own in OWN_VALUES.items():
        text = text.replace(example, own)
    spec = json.loads(text)
    if stack == "private":
        spec["endpoint"] = {"public": True, "public_cidrs": [OWN_RANGE]}
    plan = plan_project(ROOT, stack=stack, account=OWN_ACCOUNT, config={"cluster": spec})
    assert public_ranges(plan) == ([] if stack == "prod" else [OWN_RANGE])


def test_a_new_project_is_private_until_its_comment_is_followed(tmp_path):
    init.command(tmp_path)
    plan = plan_project(tmp_path, account=OWN_ACCOUNT)
    assert (public_ranges(plan), needs_the_endpoint(plan)) == ([], False)

    file = tmp_path / "Pulumi.dev.yaml"
    file.write_text(
        file.read_text().replace("# endpoint:", "endpoint:").replace("YOUR.ADDRESS/32", OWN_RANGE)
    )
    assert public_ranges(plan_project(tmp_path, account=OWN_ACCOUNT)) == [OWN_RANGE]
