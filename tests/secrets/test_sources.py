"""Secrets that come in other ways than one known value of stack config."""

import json

import pulumi
import pulumi_aws as aws
import pytest

from eks_components import ClusterRef, ClusterSpec, NodeGroupSpec, Platform, SelfManagedNodeGroup, parse_spec
from eks_components.spec.error import SpecError
from eks_components.testing import plan
from eks_components.testing.records import UNKNOWN
from tests.secrets.offline import configure, deploy, inputs
from tests.secrets.support import BASE

TOKEN = "hush7f3a9c21"
SCRIPT = ("node_groups", "web", "pre_script")
SPEC = {
    **BASE,
    "tags": {"team": "shop"},
    "node_groups": {"web": {"pre_script": f"join --token {TOKEN}"}, "other": {"pre_script": "echo hello"}},
}


def secret_inputs(result):
    return {(r.name, key) for r in result.resources for key in r.secret_inputs}


def test_only_what_holds_the_secret_is_hidden(watched, tmp_path):
    read = configure(tmp_path, SPEC, [SCRIPT])

    result = watched.plan(lambda: deploy(read()))

    assert {(name, key) for name, key in secret_inputs(result) if key == "userData"} == {
        ("cluster-web", "userData")
    }
    assert {name for name, _ in secret_inputs(result)} == {"cluster-web", "cluster-confirmed"}
    assert not [warning for warning in result.warnings if "secret" in warning]


@pytest.mark.parametrize("data", [SPEC, f"# As YAML.\n{json.dumps(SPEC)}"], ids=["mapping", "text"])
def test_with_no_stack_file_to_say_which_values_are_secret_all_are_kept_that_can_be(data, watched, tmp_path):
    read = configure(tmp_path, data, None)

    result = watched.plan(lambda: deploy(read()))

    assert TOKEN not in watched.shown()
    assert "echo hello" not in watched.shown()
    assert inputs(result) == inputs(plan(lambda: deploy(parse_spec(SPEC))))
    assert any("are shown: name_prefix, version, network.vpc_id" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    "data",
    [
        {**BASE, "name_prefix": f"{TOKEN}!", "tags": {"a": "b"}},
        {**BASE, "tags": [TOKEN]},
        f"a: *{TOKEN}",
        BASE,
    ],
)
def test_with_no_stack_file_an_error_shows_no_value(data, watched, tmp_path):
    with pytest.raises(SpecError) as caught:
        plan(configure(tmp_path, data, None))

    assert TOKEN not in str(caught.value)


def test_a_mistake_beside_a_secret_is_shown_with_its_value(watched, tmp_path):
    with pytest.raises(SpecError, match=r'Pulumi.dev.yaml:1: ip_family: "ipv5" is not a choice'):
        plan(configure(tmp_path, {**SPEC, "ip_family": "ipv5"}, [SCRIPT]))


def test_a_correction_does_not_give_a_secret_range_away(watched, tmp_path):
    data = {**BASE, "endpoint": {"public": True, "public_cidrs": ["203.0.113.77/24"]}}

    with pytest.raises(SpecError, match="has host bits set") as caught:
        plan(configure(tmp_path, data, [("endpoint", "public_cidrs", 0)]))

    assert "203" not in str(caught.value)


def test_a_short_secret_that_equals_a_name_hides_no_name(watched, tmp_path):
    read = configure(tmp_path, {**BASE, "tags": {"env": "demo"}}, [("tags", "env")])

    cluster = watched.plan(lambda: deploy(read())).one("eks.Cluster")

    assert "tags" in cluster.secret_inputs
    assert "name" not in cluster.secret_inputs


@pytest.mark.parametrize(
    "settings",
    [
        {"pre_script": f"# Us.\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {{a: {TOKEN}}}"},
        {"os": "al2023", "ami_id": "ami-0123456789abcdef0", "user_data_template": f"{{{{dns_ip}}}} {TOKEN}"},
        {"os": "windows", "pre_script": f"$a = 'é<&>\"\t{TOKEN}'\r\n" * 9},
    ],
)
def test_user_data_that_holds_a_secret_in_another_form_is_secret(settings, watched):
    *_, (name, value) = settings.items()

    def program():
        deploy(
            ClusterSpec(**BASE, node_groups={"a": {}, "b": {**settings, name: pulumi.Output.secret(value)}})
        )

    assert "userData" in watched.plan(program).one("LaunchTemplate", "cluster-b").secret_inputs
    assert TOKEN not in watched.shown()


def test_a_secret_that_another_resource_makes_is_waited_for_and_is_unknown_in_a_preview():
    def program():
        script = pulumi.Output.secret(pulumi.Output.concat("echo ", aws.kms.Key("made").arn))
        Platform("cluster", ClusterSpec(**BASE, node_groups={"web": {"pre_script": script}}))

    result = plan(program, preview=True)

    assert result.one("LaunchTemplate").inputs["userData"] == UNKNOWN
    result.assert_before(result.one("kms.Key", "made"), result.one("LaunchTemplate"))


def test_a_secret_id_is_refused_until_it_is_said_that_it_may_be_shown():
    def program(wrap):
        vpc_id = wrap(pulumi.Output.secret(BASE["network"]["vpc_id"]))
        deploy(ClusterSpec(**{**BASE, "network": {**BASE["network"], "vpc_id": vpc_id}}))

    with pytest.raises(SpecError, match=r"network\.vpc_id: is a secret.*Output\.unsecret"):
        plan(lambda: program(lambda value: value))

    assert inputs(plan(lambda: program(pulumi.Output.unsecret))) == inputs(
        plan(lambda: deploy(parse_spec(BASE)))
    )


def test_an_override_of_a_name_takes_no_secret():
    with pytest.raises(SpecError, match=r"overrides\.iam\.Role\.name: is a secret"):
        plan(lambda: deploy(ClusterSpec(**BASE, overrides={"iam.Role": {"name": pulumi.Output.secret("a")}})))


def test_a_secret_tag_stays_secret_in_the_stack_that_takes_the_exported_reference(watched):
    exported = plan(lambda: deploy(parse_spec({**BASE, "tags": {"owner": TOKEN}}))).outputs["cluster"]

    result = watched.plan(
        lambda: SelfManagedNodeGroup("batch", ClusterRef.from_export(pulumi.Output.secret(exported)))
    )

    assert result.one("LaunchTemplate").inputs["tags"] == {"owner": TOKEN}
    assert TOKEN not in watched.shown()


def test_printing_a_spec_shows_no_secret():
    def program():
        secret = pulumi.Output.secret(f"echo 'a'\n{TOKEN}")
        spec = NodeGroupSpec(pre_script=secret, kubelet={"config": {"note": secret}})
        pulumi.export("printed", f"{spec} {spec!r}")

    assert "'note': [secret]" in (printed := plan(program).outputs["printed"])
    assert TOKEN not in printed
