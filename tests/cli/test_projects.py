"""`plan` and `check` on a project's folder run the user's own program."""

import json
import traceback
from pathlib import Path

import pytest

from eks_components import InputError, cli
from eks_components.testing import plan_project

OPEN_SSH = """
import pulumi_aws as aws
print("a program may print")
ssh = {"protocol": "tcp", "from_port": 22, "to_port": 22, "cidr_blocks": ["0.0.0.0/0"]}
aws.ec2.SecurityGroup(f"bastion-{pulumi.get_stack()}", ingress=[ssh])
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def invoke(*arguments):
        capsys.readouterr()
        return cli.run(arguments), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    invoke("init", "shop")
    return invoke


def append(name, text):
    with Path("shop", name).open("a") as file:
        file.write(text)


def test_a_folder_plans_as_its_stack_file_does_with_what_the_program_adds(run):
    assert run("plan", "shop", "--stack=prod", "--json") == run("plan", "shop/Pulumi.prod.yaml", "--json")
    append("__main__.py", OPEN_SSH)
    code, out, err = run("check", "shop/Pulumi.yaml", "-s", "prod", "--json")
    (violation,) = json.loads(out)["violations"]
    assert (code, violation["policy"], err) == (1, "no-ssh-from-anywhere", "a program may print\n")
    assert violation["urn"].endswith("::bastion-prod")
    assert run("check", "shop/Pulumi.prod.yaml")[0] == 0


def test_the_only_stack_is_the_default_and_its_own_vpc_is_listed_as_not_judged(run):
    Path("shop/Pulumi.prod.yaml").unlink()
    append("Pulumi.dev.yaml", "    network: {zones: null, vpc_id: vpc-1, subnet_ids: [subnet-1, subnet-2]}\n")
    code, out, _ = run("plan", "shop")
    assert (code, "not judged: network.vpc_id" in out) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["shop"], "--stack: is missing. Choose from dev, prod."),
        (["shop", "--stack=prd"], "there is no Pulumi.prd.yaml. Did you mean"),
        (["shop/base.yaml", "--stack=dev"], "is not a project's folder"),
        (["."], "Pulumi.yaml: cannot be read"),
    ],
)
def test_a_wrong_folder_or_stack_is_bad_input(run, arguments, words):
    code, _, err = run("plan", *arguments)
    assert (code, words in err) == (2, True), err


def test_a_mistake_in_the_base_names_its_line(run):
    append("base.yaml", "irsa: maybe\n")
    code, _, err = run("check", "shop", "--stack=dev")
    assert (code, "base.yaml:6: irsa: " in err, "Traceback" in err) == (2, True, False)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{}['typo']", "KeyError: 'typo'"),
        ("platform.name.apply(lambda name: 1 / 0)", "ZeroDivisionError"),
        ("import not_installed", "the project's own environment"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
)
def test_a_failing_program_shows_its_own_frames(run, line, words):
    append("__main__.py", line)
    code, out, err = run("plan", "shop", "--stack=dev")
    assert (code, out, words in err) == (2, "", True), err
    assert [each for each in err.splitlines() if 'File "' in each and "__main__.py" not in each] == []
    assert '__main__.py", line 9' in err


def test_a_refusal_in_a_test_shows_the_line_of_the_program(run):
    append("__main__.py", 'Platform("second", {"name": "x"})')
    with pytest.raises(InputError) as caught:
        plan_project("shop")
    shown = [
        Path(frame.f_code.co_filename).name
        for frame, _ in traceback.walk_tb(caught.tb)
        if "__tracebackhide__" not in frame.f_locals  # As pytest does.
    ]
    assert shown == ["test_projects.py", "__main__.py"]


def test_a_program_that_needs_an_environment_is_told_that_it_cannot_be_read(run):
    Path("shop/Pulumi.dev.yaml").write_text("environment: [shop/dev]\n")
    code, _, err = run("plan", "shop", "--stack=dev")
    assert (code, "is not set" in err, "ESC environment cannot be read" in err) == (2, True, True)
