"""`recover` on states made up to look killed. test_killed_engine.py uses it after real kills."""

import gzip
import json
import shlex
import time
from datetime import UTC, datetime

import pytest

from eks_components import cli
from eks_components.rehearsal.exported import SECRET, SIGNATURE, Export
from eks_components.rehearsal.recovery.tasks import RECIPES, kind_of, tasks_of
from tests.faults.specs import every_kind
from tests.support.repository import COMMAND, ROOT
from tests.support.specs import edited

URN = "urn:pulumi:prod::shop::"
PROVIDER = {
    "urn": f"{URN}pulumi:providers:aws::default",
    "type": "pulumi:providers:aws",
    "id": "p",
    "custom": True,
    "inputs": {"region": "eu-west-1"},
}


def resource(type_, id_=None, **inputs):
    made = {"id": id_, "outputs": inputs} if id_ else {}
    provider = f"{PROVIDER['urn']}::p"
    return {
        "urn": f"{URN}{type_}::it",
        "type": type_,
        "custom": True,
        "provider": provider,
        "inputs": inputs,
        **made,
    }


def role(id_=None, **inputs):
    return resource("aws:iam/role:Role", id_, **inputs)


def state(pending, resources=(PROVIDER,), operation="creating"):
    operations = [{"type": operation, "resource": each} for each in pending]
    return {"version": 3, "deployment": {"resources": list(resources), "pending_operations": operations}}


@pytest.fixture
def recover(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")  # With only a file, it runs no program.

    def run(content, *flags):
        file = tmp_path / "state.json"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        code = cli.run(["recover", str(file), *flags])
        return code, "".join(capsys.readouterr())

    return run


def test_the_commands_are_filled_in_and_names_stay_text(recover):
    name = "x'; rm -rf $HOME `id`"
    code, text = recover(state([resource("aws:eks/addon:Addon", clusterName=name, addonName="coredns")]))
    commands = [shlex.split(line) for line in text.splitlines() if line.startswith("    aws ")]
    delete = ["aws", "eks", "delete-addon", "--preserve", "--cluster-name", name, "--addon-name", "coredns"]
    assert (code, commands[1]) == (0, [*delete, "--region", "eu-west-1"])
    assert "pulumi refresh --yes --clear-pending-creates" in text


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (state([]), "nothing to recover"),
        (state([role(name="a")], [PROVIDER, role("a", name="a")]), "a is in the state, so it is in use"),
        (state([role("a", name="a")], operation="deleting"), "the refresh finds out"),
        (state([resource("aws:ec2/tag:Tag")]), "made again with no harm"),
        (state([resource("aws:s3/bucket:Bucket")]), "no commands are known for aws:s3/bucket:Bucket"),
        (state([role(name={SIGNATURE: SECRET, "ciphertext": "x"})]), "`name` is encrypted"),
        (state([role()]), "it has no `namePrefix`"),
    ],
)
def test_no_command_is_given_where_none_is_needed_or_safe(content, said, recover):
    code, text = recover(content)
    assert (code, said in text, "    aws " in text) == (0, True, False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_powershell_reads_the_same(encoding, recover):
    content = state([role(namePrefix="a-")])
    assert recover(json.dumps(content).encode(encoding)) == recover(content)


@pytest.mark.parametrize(
    ("content", "flags", "said"),
    [
        (b"", [], "it is empty"),
        (b'{"deployment": {', [], "line 1 is not JSON"),
        (b"[" * 100_000, [], "not JSON"),
        (b"\x1f\x8b", [], "cannot be read"),
        ({"terraform_version": "1.11"}, [], "is Terraform's state"),
        ({"deployment": {"resources": [3]}}, [], "no valid `urn`"),
        (state([role() | {"inputs": []}]), [], "has the wrong type"),
        (state([]), ["--delete"], "needs --since"),
        (state([]), ["--since", "noon"], "is not a time"),
        (state([]), ["--since", "2999-01-01"], "has not come yet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused(content, flags, said, recover):
    code, text = recover(content, *flags)
    assert (code, said in text) == (2, True), text


def test_each_resource_of_the_stored_stacks_has_its_commands():
    for file in (ROOT / "tests/snapshots/releases").glob("*/*.json.gz"):
        resources = json.loads(gzip.decompress(file.read_bytes()))["deployment"]["resources"]
        made = [each for each in resources if each["custom"] and not each.get("external")]
        tasks = tasks_of(Export.parse("", json.dumps(state(made, [])).encode()))
        assert [(task.title, task.remark) for task in tasks if task.is_manual] == []


def run(sandbox, content, *flags, **options):
    (file := sandbox.directory / "state.json").write_text(json.dumps(content))
    return sandbox.run([COMMAND, "recover", file, "--json", *flags], **options)


def rows(done):
    return [(row["result"], row["message"].splitlines()[0]) for row in json.loads(done.stdout)["pending"]]


@pytest.mark.sandbox
def test_only_a_stray_of_the_killed_run_is_deleted_and_only_when_asked(sandbox):
    iam, stack = sandbox.client("iam"), sandbox.stack(name="prod")
    used, stray, twin, other_twin = (f"{prefix}-{n:026}" for n, prefix in enumerate("aabb"))

    def make(*names):
        for name in names:
            iam.create_role(RoleName=name, AssumeRolePolicyDocument="{}")

    make("old")
    time.sleep(1)  # IAM's times are in whole seconds.
    since = f"--since={datetime.now(UTC):%FT%T}"
    make(used, stray, twin, other_twin)
    pending = [role(namePrefix="a-"), role(namePrefix="b-"), role(name="old")]
    killed = json.loads(
        json.dumps(state(pending, [PROVIDER, role(used)])).replace("::shop::", "::eks-components::")
    )
    before, delete = set(sandbox.cloud.leftovers()), (since, "--delete", "--stack=prod")

    assert "is not the stack's present state" in run(sandbox, killed, *delete, cwd=stack.directory).stderr
    elsewhere = state(pending, [PROVIDER, role(used, arn="arn:aws:iam::111122223333:role/a")])
    assert "you are signed in to 123456789012" in run(sandbox, elsewhere, since).stderr
    assert rows(run(sandbox, state(pending[:1], [PROVIDER, role(used)]), since)) == [
        ("found", f"Found {stray}. Delete it.")
    ]
    assert set(sandbox.cloud.leftovers()) == before

    file = (
        sandbox.layout.state / ".pulumi/stacks/eks-components/prod.json"
    )  # An import drops what is pending.
    file.write_text(json.dumps({"version": 3, "checkpoint": {"latest": killed["deployment"]}}))
    done = run(sandbox, killed, *delete, cwd=stack.directory)
    assert (done.returncode, [result for result, _ in rows(done)]) == (1, ["deleted", "unsettled", "nothing"])
    assert before - set(sandbox.cloud.leftovers()) == {f"IAM role {stray}"}


@pytest.mark.sandbox
@pytest.mark.soak
def test_the_search_for_each_kind_finds_its_resource_and_spares_those_in_the_state(sandbox):
    since = f"--since={datetime.now(UTC):%FT%T}"
    network = {"zones": 2, "nat": "single", "pod_cidr": "100.64.0.0/16", "endpoints": ["s3"]}
    stack = sandbox.stack(spec=edited(every_kind(1), {"network": None}) | {"network": network})
    stack.up(check=True)
    resources = stack.resources()
    # These three are told from one in use by what they lack.
    kinds = RECIPES.keys() - {"cloudwatch/eventRule", "ec2/securityGroup", "sqs/queue"}
    lost = list({kind_of(each): each for each in resources if kind_of(each) in kinds}.values())

    done = run(sandbox, state(lost, [each for each in resources if each not in lost]), since)

    assert len(lost) > 25
    assert [row for row in json.loads(done.stdout)["pending"] if row["result"] != "found"] == []
