"""Stack config and Outputs."""

import asyncio
import contextvars
import json

import pulumi
import pytest
from pulumi.runtime.mocks import MockMonitor

from eks_components import internals
from eks_components.spec import ClusterSpec, NodeGroupSpec, spec_from_config
from eks_components.spec.error import SpecError
from tests.spec.support import ROLE, data, spec


@pytest.fixture
def configure(monkeypatch, tmp_path):
    """Sets the key `cluster` as the engine does."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pulumi, "get_stack", lambda: "dev")
    return lambda text: monkeypatch.setenv(
        "PULUMI_CONFIG", json.dumps({pulumi.Config().full_key("cluster"): text})
    )


@pytest.mark.parametrize("text", [json.dumps(data("irsa: true")), "name: demo\nversion: 1.34\nirsa: yes"])
def test_stack_config_may_be_a_mapping_or_yaml_in_a_string(configure, text):
    configure(text)

    assert spec_from_config() == spec("irsa: true")


def test_numbers_that_pulumi_has_mangled_are_refused_with_their_lines(configure, tmp_path):
    (tmp_path / "Pulumi.dev.yaml").write_text(
        "config:\n  app:cluster:\n    name: a\n    version: 1.30\n"
        "    aws_auth:\n      accounts: [012345670123]"
    )
    configure(json.dumps({"name": "a", "version": 1.3, "aws_auth": {"accounts": [1402433619]}}))

    with pytest.raises(SpecError) as caught:
        spec_from_config()

    version, account = [str(p) for p in caught.value.problems if "Quote it" in p.message]
    assert version.startswith("Pulumi.dev.yaml:4: version: 1.3 was read as a number")
    assert account.startswith("Pulumi.dev.yaml:6: aws_auth.accounts[0]: 1402433619 was read as a number")


def test_a_missing_key_is_an_error_that_pulumi_prints_with_no_traceback(configure):
    with pytest.raises(pulumi.RunError, match=r"stack config `other`: is not set.*Pulumi\.dev\.yaml"):
        spec_from_config("other")


def resolve(make):
    """The values of the Outputs that `make` returns, on an event loop of their own."""

    async def run():
        pulumi.runtime.settings.configure(pulumi.runtime.settings.Settings("project", "dev"))
        values = await asyncio.gather(*(output.future() for output in make()), return_exceptions=True)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)
        return values

    loop = asyncio.new_event_loop()
    try:
        return contextvars.copy_context().run(loop.run_until_complete, run())
    finally:
        loop.close()


def later(value, known=True):
    return pulumi.Output(set(), asyncio.sleep(0, value), asyncio.sleep(0, known))


def cluster(**settings):
    return ClusterSpec(name="demo", version="1.34", **settings)


@pytest.mark.parametrize(("value", "words"), [("nodes", "is not the ARN"), (None, "resolved to no value")])
def test_an_output_is_checked_when_it_resolves_and_its_key_is_named(value, words):
    def make():
        groups = cluster(
            node_groups={"a": {"role_arn": later(value)}, "b": {"role_arn": later(ROLE)}}
        ).node_groups
        return [groups["a"].role_arn]

    (error,) = resolve(make)

    assert isinstance(error, SpecError)
    assert str(error).startswith("node_groups.a.role_arn: ")
    assert words in str(error)


@pytest.mark.parametrize(
    ("subnets", "words"),
    [
        (lambda: later(["subnet-1"]), 'network.subnet_ids: ["subnet-1"] is one subnet'),
        (lambda: ["subnet-1", later("subnet-1")], 'has "subnet-1" twice'),
    ],
)
def test_cross_field_checks_see_resolved_values(subnets, words):
    def make():
        ids = cluster(network={"vpc_id": "vpc-1", "subnet_ids": subnets()}).network.subnet_ids
        return [ids[-1] if isinstance(ids, list) else ids]

    assert words in str(resolve(make)[0])


def test_two_outputs_that_resolve_to_one_principal_are_refused():
    def make():
        entries = cluster(access_entries={key: {"principal": later(ROLE)} for key in "ab"}).access_entries
        return [entry.principal for entry in entries.values()]

    assert "access_entries.b.principal" in "".join(map(str, resolve(make)))


def test_an_unknown_output_is_not_judged_and_leaves_the_others_known():
    def make():
        group = NodeGroupSpec(
            role_arn=later(None, known=False), ssh_key=later("ops"), subnet_ids=[later("subnet-a")]
        )
        return [group.role_arn, group.ssh_key, *group.subnet_ids]

    assert resolve(make) == [None, "ops", "subnet-a"]


@pytest.mark.parametrize("other", ["vpc-0a1b2c3d", "private_id", ""])
def test_an_output_that_resolves_to_no_id_of_its_kind_is_refused(other):
    (error,) = resolve(lambda: NodeGroupSpec(subnet_ids=[later(other)]).subnet_ids)

    assert "is not the id of a subnet" in str(error)


def test_under_pulumis_mocks_an_output_may_resolve_to_any_id(monkeypatch):
    def make():
        monkeypatch.setattr(internals, "get_monitor", lambda: MockMonitor(None))
        with pytest.raises(SpecError):
            NodeGroupSpec(subnet_ids=["private_id"])
        return NodeGroupSpec(subnet_ids=[later("private_id")]).subnet_ids

    assert resolve(make) == ["private_id"]


def test_outputs_pass_through_defaults_and_add_on_values():
    def make():
        made = cluster(
            node_group_defaults={"role": {"name": "r", "policies": {"storage": later("AmazonS3FullAccess")}}},
            node_groups={"a": {}, "b": {}},
            addons={"coredns": {"values": {"replicaCount": later(3)}}},
        )
        return [made.node_groups["b"].role.policies["storage"], made.addons["coredns"].values["replicaCount"]]

    assert resolve(make) == ["AmazonS3FullAccess", 3]


def test_an_output_is_refused_where_the_value_decides_what_is_built():
    def make():
        with pytest.raises(SpecError) as caught:
            NodeGroupSpec(os=later("al2"), kubelet={"config": {"a": later(1)}})
        return [later([p.key for p in caught.value.problems if "Pass a plain value" in p.message])]

    assert resolve(make) == [["os", "kubelet.config.a"]]


@pytest.mark.sandbox
def test_the_real_engine_mangles_an_unquoted_version_and_prints_our_refusal(sandbox, tmp_path):
    (tmp_path / "Pulumi.yaml").write_text("name: app\nruntime: python\n")
    (tmp_path / "Pulumi.test.yaml").write_text("config:\n  app:cluster:\n    name: a\n    version: 1.30\n")
    (tmp_path / "__main__.py").write_text("from eks_components import spec_from_config\nspec_from_config()\n")

    result = sandbox.stack(program=tmp_path).preview()

    assert not result.ok
    assert "version: 1.3 " in result.output
    assert "uote it" in result.output
    assert "Traceback" not in result.output
