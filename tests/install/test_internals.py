"""The private names that we use. A failure here means that a release of Pulumi or Python has changed one."""

import ast
import asyncio
import inspect
import pickle
import re

import pulumi
import pulumi_aws as aws
import pytest
from pulumi.runtime._callbacks import _CallbackServicer

from eks_components import internals
from eks_components.testing import plan
from tests.support.repository import ROOT

WATCHED = ("dill", "pickle", "pulumi", "pydantic", "typer")


def is_private(dotted):
    """`proto` is generated from the engine's published protocol."""
    if dotted.startswith("pulumi.runtime."):
        return dotted.split(".")[2] not in (*pulumi.runtime.__all__, "proto")
    return dotted.startswith(WATCHED) and re.search(r"\._(?!_)", dotted)


def private_names(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            above = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from filter(is_private, (above + name.name for name in node.names))
        elif isinstance(node, ast.Attribute) and is_private(name := ast.unparse(node)):
            yield name


def test_one_file_holds_every_private_name():
    users = {file for file in (ROOT / "eks_components").rglob("*.py") if any(private_names(file))}

    assert users == {ROOT / "eks_components" / "internals.py"}


def test_block_on_waits_inside_a_running_loop():
    async def program():
        return internals.block_on(asyncio.sleep(0, "done"))

    assert asyncio.run(program()) == "done", "pulumi.runtime.sync_await._sync_await has changed"


def test_local_callbacks_have_all_that_the_sdks_registry_sets_up_but_its_server():
    async def make():
        return internals.LocalCallbacks(None)

    theirs = set(re.findall(r"self\.(\w+)(?::.*)? = ", inspect.getsource(_CallbackServicer.__init__)))

    assert theirs - {"_server"} == set(vars(asyncio.run(make()))), "_CallbackServicer has changed"


def test_a_resources_output_can_be_replaced():
    def program():
        queue = aws.sqs.Queue("queue")
        internals.replace_output(queue, "arn", pulumi.Output.from_input("other"))
        pulumi.export("arn", queue.arn)

    assert plan(program).outputs == {"arn": "other"}, "a resource keeps its outputs elsewhere"


class Nothing(pulumi.dynamic.ResourceProvider):
    pass


class Dynamic(pulumi.dynamic.Resource):
    pass


@pytest.mark.parametrize(
    "read",
    [lambda: pickle._Pickler._batch_setitems, lambda: pulumi.runtime.settings.SETTINGS.monitor],
    ids=["pickle._Pickler._batch_setitems", "pulumi's settings"],
)
def test_a_plan_leaves_the_process_as_it_was(read):
    before = read()
    plan(lambda: Dynamic(Nothing(), "nothing", {}))

    assert read() is before
