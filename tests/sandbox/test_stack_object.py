"""`Stack` and `Result`, on a program that needs no cloud."""

import json
import time

import pytest

from eks_components.sandbox import SandboxError
from eks_components.sandbox.kube import Caller, Principal, tokens

pytestmark = pytest.mark.sandbox

PROGRAM = """
import time, pulumi
from pulumi import dynamic

class Provider(dynamic.ResourceProvider):
    def create(self, inputs):
        if inputs["value"] == "bad":
            raise Exception("a bad value")
        if inputs["value"] == "slow":
            time.sleep(600)
        return dynamic.CreateResult("id", inputs)

    def diff(self, id, old, new):
        changed = old["value"] != new["value"]
        return dynamic.DiffResult(changed, ["value"] if changed else [])

class Thing(dynamic.Resource):
    pass

value = pulumi.Config().require("value")
Thing(Provider(), "thing", {"value": value})
pulumi.export("secret", pulumi.Output.secret(value))
"""


def steps(result):
    return [(each.op, each.name, each.failed) for each in result.changes]


def test_operations_come_in_order_with_their_causes_and_failures(module_sandbox):
    stack = module_sandbox.stack(program=PROGRAM, name="order", config={"value": "1.30"})
    assert steps(stack.up(check=True)) == [("create", "thing", False)]
    stack.rename("renamed")
    assert stack.outputs() == {"secret": "1.30"}

    stack.set_config("value", "yes")
    replaced = stack.up(preview=True, check=True).changes
    assert [each.op for each in replaced] == ["create-replacement", "replace", "delete-replaced"]
    assert (replaced[0].replace_keys, replaced[0].new_inputs["value"]) == (("value",), "yes")

    stack.set_config("value", "bad")
    failed = stack.up()
    assert steps(failed) == [("create-replacement", "thing", True)]
    assert "a bad value" in failed.errors[0]
    with pytest.raises(SandboxError, match="a bad value"):
        failed.check()


def test_a_killed_engine_leaves_a_pending_operation_and_no_lock(module_sandbox):
    stack = module_sandbox.stack(program=PROGRAM, name="killed", config={"value": "slow"})
    run = stack.start("up")
    while run.running and "::thing" not in json.dumps(stack.state().get("pending_operations")):
        time.sleep(0.1)
    run.kill()
    assert run.wait().killed
    stack.set_config("value", "quick")
    again = stack.up(check=True)
    assert "interrupted while creating" in again.output


def test_the_engine_can_be_killed_at_an_event(module_sandbox):
    stack = module_sandbox.stack(program=PROGRAM, name="event", config={"value": "slow"})
    result = stack.up(kill_when=lambda event: "::thing" in json.dumps(event.get("resourcePreEvent")))
    assert (result.killed, result.ok, steps(result)) == (True, False, [("create", "thing", False)])


def test_a_state_has_no_file_beside_it_that_a_kill_could_leave_empty(module_sandbox):
    stack = module_sandbox.stack(program=PROGRAM, name="whole", config={"value": "a"})
    stack.up(check=True)
    beside = module_sandbox.layout.state.rglob("whole.json*")
    assert {file.name for file in beside} == {"whole.json", "whole.json.bak"}


def test_a_host_outside_the_sandbox_is_refused(module_sandbox):
    fetch = "import urllib.request; urllib.request.urlopen('https://outside.invalid')"
    assert "no way out" in module_sandbox.run(["python", "-c", fetch]).stderr
    assert module_sandbox.refused_connections == ["outside.invalid:443"]


def test_the_quick_token_and_the_real_one_are_both_accepted(module_sandbox):
    secret = module_sandbox.env["AWS_SECRET_ACCESS_KEY"]
    caller = Caller(Principal("arn:aws:iam::123456789012:role/any"), secret_key=secret)
    for flags in ([], ["--no-paginate"]):  # A flag that it does not know sends the call to the real CLI.
        answer = module_sandbox.run(["aws", "eks", "get-token", "--cluster-name", "demo", *flags], check=True)
        token = json.loads(answer.stdout)["status"]["token"]
        assert tokens.caller_of(token, "demo", lambda _: caller) == caller
        assert tokens.caller_of(token, "other", lambda _: caller) is None


def test_the_aws_command_stays_in_the_sandbox_for_sqs(module_sandbox):
    answer = module_sandbox.run(["aws", "sqs", "create-queue", "--queue-name", "inside"], check=True)
    assert "123456789012/inside" in answer.stdout
