"""What a stack file holds besides its spec is rehearsed too, or listed as not judged."""

import json

import pytest

from eks_components import InputError, cli, load_spec, parse_spec
from eks_components.rehearsal.specs import Home, SpecFile, home_of
from eks_components.spec import unjudged
from tests.support.specs import SMALL

PROGRAM = """\
import pulumi
import pulumi_aws as aws

config = pulumi.Config()
pulumi.export("autonaming", pulumi.Config("pulumi").get("autonaming"))
aws.cloudwatch.LogGroup("jobs", name="jobs", tags={"word": config.get("word") or "none"})
"""
SPEC = {"name_prefix": "a", "version": "1.34"}
CI = "arn:aws:iam::111122223333:role/ci"


def stack_file(config):
    return {"config": {**config, "shop:cluster": SPEC}}


def test_the_sandbox_starts_in_the_region_and_account_of_the_first_file():
    file = SpecFile.of(stack_file({"aws:region": "us-east-2", "aws:assumeRoles": [{"roleArn": CI}]}), "a")
    assert home_of([file.spec], Home(None, None, None), [file.config]) == Home(
        "us-east-2", "111122223333", None
    )
    assert home_of([file.spec], Home("eu-west-2", None, None), [file.config]).region == "eu-west-2"


def test_what_the_sandbox_does_not_run_is_listed():
    old = parse_spec(SPEC | {"overrides": {"iam.Role": {"max_session_duration": 7200}}})
    new = parse_spec(SPEC | {"karpenter": True, "node_groups": {"a": {"pre_script": "true"}}})
    listed = [each.setting for each in (*unjudged.in_spec(new, "rehearse"), *unjudged.in_edit(old, new))]
    assert listed == ["node_groups.a.pre_script", "karpenter", "overrides.iam.Role.max_session_duration"]


def test_a_stack_file_is_read_in_a_project_of_another_name(tmp_path):
    (tmp_path / "Pulumi.yaml").write_text("name: other\n")
    file = SpecFile.of(stack_file({"kubernetes:cluster": "theirs"}), "a")
    (tmp_path / "spec.yaml").write_bytes(file.portable())
    assert load_spec(tmp_path / "spec.yaml") == file.spec


@pytest.mark.sandbox
@pytest.mark.soak
def test_the_command_finds_an_edit_of_the_region_between_two_stack_files(tmp_path, capsys):
    spec = SMALL | {"node_groups": {"a": {"pre_script": {"secure": "v1:abc"}}}}
    files = [tmp_path / "old.yaml", tmp_path / "new.yaml"]
    for file, region in zip(files, ("us-east-2", "us-west-2"), strict=True):
        file.write_text(json.dumps({"config": {"aws:region": region, "shop:cluster": spec}}))
    assert cli.run(["rehearse", *map(str, files), "--json"]) == 1
    old, new = json.loads(capsys.readouterr().out)["steps"]
    assert (old["result"], new["result"]) == ("ok", "refused")
    assert "generation" in new["message"]
    assert "shop:cluster.node_groups.a.pre_script" in [each["setting"] for each in old["not_judged"]]


@pytest.mark.sandbox
def test_each_step_runs_with_its_files_configuration_and_lists_the_rest(rehearse):
    rehearsal = rehearse(PROGRAM)
    first = {"aws:region": "us-east-2", "pulumi:autonaming": {"mode": "verbatim"}, "aws:maxRetries": 3}
    step = rehearsal.deploy(stack_file(first), preview=False)
    assert json.loads(rehearsal.stack.outputs()["autonaming"]) == {"mode": "verbatim"}
    assert "\n  not judged: aws:maxRetries: " in str(step)

    second = {"aws:region": "us-west-2", "aws:allowedAccountIds": ["111122223333"]}
    step = rehearsal.deploy(stack_file(second), preview=False)
    assert step.replaced == ["log group jobs"]
    assert not rehearsal.stack.outputs().get("autonaming")
    report = rehearsal.finish()
    assert [each["setting"] for each in report.as_json()["steps"][1]["not_judged"]] == [
        "aws:allowedAccountIds",
        "account",
    ]
    assert report.ending().endswith("No findings in what was judged.")


@pytest.mark.sandbox
def test_a_leaked_secret_and_a_false_success_are_findings_unless_they_are_accepted(rehearse):
    rehearsal = rehearse(PROGRAM)
    rehearsal.stack.pulumi("config", "set", "--secret", "word", "sandbox-secret", check=True)
    (leak,) = rehearsal.deploy(preview=False).violations
    assert (leak.invariant, "state of log group jobs" in leak.message) == ("secrets", True)

    rehearsal.sandbox.client("logs").delete_log_group(logGroupName="jobs")
    spec = SPEC | {"karpenter": True, "node_groups": {"a": {}}}
    step = rehearsal.deploy(config={"cluster": spec}, preview=False, accept=["secrets"])
    assert [each.setting for each in step.not_judged] == ["karpenter"]  # So the config's spec is read.
    (gone,) = step.violations
    assert gone.message == "The step succeeded, but log group jobs is not in the cloud."
    with pytest.raises(InputError, match="Did you mean `secrets`"):
        rehearsal.deploy(accept=["secret"])
