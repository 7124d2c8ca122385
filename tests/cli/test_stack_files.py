"""`plan` and `check` use what a stack file says, and list what they cannot judge."""

import json

import pytest

from eks_components import cli

SPEC = {"name_prefix": "demo", "version": "1.35", "node_groups": {"a": {}}}
TEMPLATE = {"launch_template": {"id": "lt-0a1b2c3d4e5f60001", "version": 1}}


@pytest.fixture
def run(tmp_path, capsys):
    def invoke(command, config, *flags, spec=SPEC, **more):
        file = tmp_path / "Pulumi.prod.yaml"
        file.write_text(json.dumps({"config": {**config, "shop:cluster": spec}, **more}))
        code, (out, err) = cli.run([command, str(file), *flags]), capsys.readouterr()
        return json.loads(out) if "--json" in flags else (code, out, err)

    return invoke


def cluster(document):
    return next(each for each in document["resources"] if each["type"] == "aws:eks/cluster:Cluster")


def not_judged(document):
    return [each["setting"] for each in document.get("not_judged", ())]


def test_the_files_region_account_stack_and_project_are_planned(run):
    config = {"aws:region": "cn-north-1", "aws:allowedAccountIds": ["011122223333"]}
    planned = cluster(run("plan", config, "--json"))
    assert planned["inputs"]["roleArn"].startswith("arn:aws-cn:iam::011122223333:")
    assert planned["urn"].startswith("urn:pulumi:prod::shop::")


def test_the_option_wins_over_the_file_and_says_so(run):
    document = run("plan", {"aws:region": "cn-north-1"}, "--json", "--region=us-gov-west-1")
    assert cluster(document)["inputs"]["roleArn"].startswith("arn:aws-us-gov:")
    assert not_judged(document) == ["aws:region"]


def test_a_region_in_the_project_file_counts_and_a_missing_one_is_listed(run, tmp_path):
    assert not_judged(run("plan", {}, "--json")) == ["aws:region"]
    (tmp_path / "Pulumi.yaml").write_text("name: shop\nconfig: {aws:region: {value: cn-north-1}}\n")
    document = run("plan", {}, "--json")
    assert (cluster(document)["inputs"]["roleArn"][:11], not_judged(document)) == ("arn:aws-cn:", [])


def test_a_bad_region_is_refused_with_its_line(run):
    code, _, err = run("check", {"aws:region": "Ireland"})
    assert (code, "Pulumi.prod.yaml:1: aws:region: 'Ireland' is not an AWS region" in err) == (2, True)


def test_the_providers_default_tags_are_judged(run, tmp_path):
    (tmp_path / "policy.json").write_text('{"required-tags": {"tags": ["team"]}}')
    flag, config = f"--config={tmp_path / 'policy.json'}", {"aws:region": "eu-west-1"}
    assert run("check", config, flag)[0] == 1
    assert run("check", config | {"aws:defaultTags": {"tags": {"team": "a"}}}, flag)[1] == "No violations.\n"


@pytest.mark.parametrize("command", ["plan", "check"])
def test_what_cannot_be_judged_is_listed_in_text_and_json(run, command):
    config = {"aws:region": "eu-west-1", "aws:profile": "prod", "shop:token": {"secure": "v1:abc"}}
    groups = {"own": TEMPLATE, "tags": {"security_group_ids": ["sg-0a1b2c3d4e5f60001"]}}
    spec = SPEC | {"node_groups": groups, "imports": {"iam.Role": "made-up"}}
    settings = not_judged(run(command, config, "--json", spec=spec, environment=["aws"]))
    assert settings == [
        "aws:profile",
        "shop:token",
        "environment",
        "imports",
        "node_groups.own.launch_template",
        "node_groups.tags.security_group_ids",
    ]
    code, out, _ = run(command, config, spec=spec, environment=["aws"])
    assert code == 0
    assert all(f"not judged: {setting}: " in out for setting in settings)
    assert command == "plan" or out.endswith("No violations in what was judged.\n")


@pytest.mark.parametrize("command", ["plan", "check"])
def test_the_projects_key_is_read_and_its_secrets_get_placeholders(run, command):
    spec = SPEC | {"node_groups": {"a": {"pre_script": {"secure": "v1:abc"}}}}
    document = run(command, {"aws:region": "eu-west-1", "kubernetes:cluster": "x"}, "--json", spec=spec)
    assert not_judged(document) == ["kubernetes:cluster", "shop:cluster.node_groups.a.pre_script"]


@pytest.mark.parametrize("command", ["plan", "check"])
def test_automatic_names_that_would_delete_first_are_refused(run, command):
    code, _, err = run(command, {"aws:region": "eu-west-1", "pulumi:autonaming": {"mode": "verbatim"}})
    assert (code, "pulumi:autonaming" in err) == (2, True)
