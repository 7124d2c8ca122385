"""`diff`, offline: each setting that changed, what it does and to what."""

import json
import subprocess
from pathlib import Path

import pytest

from eks_components import cli
from eks_components.rehearsal.diff import trials
from eks_components.rehearsal.specs import Home
from eks_components.spec.source import Source
from tests.support.repository import ROOT, STACKS, examples, stack_file
from tests.support.specs import SMALL, edited, role

OLD = edited(SMALL, {"node_groups": {"web": {}, "own": {"kind": "self_managed"}}})
WEB, OWN, CLUSTER = "node group web", "node group own", "the cluster"
TAINT = {"key": "k", "effect": "NoSchedule"}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        capsys.readouterr()
        return cli.run(arguments), *capsys.readouterr()

    return invoke


@pytest.fixture
def diff(run):
    def invoke(patch, *flags, old=OLD):
        Path("old.yaml").write_text(json.dumps(old))
        Path("new.yaml").write_text(json.dumps(edited(old, patch)))
        return run("diff", "old.yaml", "new.yaml", *flags)

    return invoke


def rows(result):
    code, out, err = result
    changes = json.loads(out or err)["changes"]
    assert code == any(each["effect"] == "refused" for each in changes)
    return {each["setting"]: (each["effect"], *sorted(each["subjects"])) for each in changes}


def groups(**patches):
    return {"node_groups": patches}


MIXED = edited(
    groups(web={"disk_gb": 50, "labels": {"tier": "web"}, "taints": [TAINT]}),
    {"endpoint": {"public": True, "public_cidrs": ["192.0.2.0/24"]}},
)
CASES = {
    "each edit has its own effect": (
        MIXED,
        {
            "node_groups.web.disk_gb": ("rolls", WEB),
            "node_groups.web.labels.tier": ("updates", WEB),
            "node_groups.web.taints": ("updates", WEB),
            "endpoint.public": ("updates", CLUSTER),
            "endpoint.public_cidrs": ("updates", CLUSTER),
        },
    ),
    "a default reaches every group": (
        {"node_group_defaults": {"disk_gb": 50}},
        {"node_group_defaults.disk_gb": ("replaces", OWN, WEB)},
    ),
    "with no drain a self-managed group rolls": (
        groups(own={"disk_gb": 50, "drain": False}),
        {"node_groups.own.disk_gb": ("rolls", OWN), "node_groups.own.drain": ("updates",)},
    ),
    "a refused edit hides no other": (
        {"version": "1.35", "ip_family": "ipv6", **groups(web={"capacity": "spot"})},
        {
            "version": ("refused", CLUSTER),
            "ip_family": ("refused", CLUSTER),
            "node_groups.web.capacity": ("replaces", WEB),
        },
    ),
    "a new name is refused with the prefix that it displaces": (
        {"name_prefix": None, "name": "exact", "irsa": True},
        {
            "name": ("refused", CLUSTER),
            "name_prefix": ("refused", CLUSTER),
            "irsa": ("creates", "the OIDC provider"),
        },
    ),
    "groups come and go": (
        groups(web=None, www={}),
        {"node_groups.web": ("deletes", WEB), "node_groups.www": ("creates", "node group www")},
    ),
    "sizes that make sense only together": (
        groups(web={"min_size": 5, "desired_size": 5, "max_size": 9}),
        {f"node_groups.web.{size}_size": ("updates", WEB) for size in ("min", "desired", "max")},
    ),
    "other words for the same": (
        {
            "irsa": False,
            "node_group_defaults": {"max_size": None},
            **groups(web={"max_size": 3}, own={"max_size": 3}),
        },
        {},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_setting_has_its_effect_and_subjects(diff, case):
    patch, expected = CASES[case]
    assert rows(diff(patch, "--json")) == expected


def test_edits_that_are_tried_together_lose_no_harm(diff, monkeypatch):
    monkeypatch.setattr(trials, "_EFFORT", 0)
    found = rows(diff(edited(MIXED, groups(own={"max_size": 5})), "--json"))
    assert found["node_groups.web.disk_gb"] == ("rolls", WEB)
    assert found["node_groups.own.max_size"] == ("updates", OWN)
    assert found["endpoint.public"][0] == "updates"


def test_a_new_generation_lets_in_what_would_be_refused_unless_the_cluster_is_protected(diff):
    patch = {"service_cidr": "172.25.0.0/16", "generation": 2}
    found = rows(diff(patch, "--json"))
    assert found["generation"][0] == found["service_cidr"][0] == "replaces"
    assert {CLUSTER, WEB, OWN} <= set(found["generation"])
    code, out, _ = diff({"generation": 2}, old=OLD | {"protect": True})
    assert (code, "is protected" in out) == (1, True)


def test_guards_that_look_at_the_live_cluster_refuse_too(diff):
    large = edited(OLD, {"node_group_defaults": None, **groups(web={"desired_size": 9, "max_size": 9})})
    code, out, _ = diff(groups(web=None, www={}), old=large)
    assert (code, "which has 9" in out) == (1, True)
    both = OLD | {"admins": [role("a"), role("b")]}
    assert rows(diff({"admins": [role("b")]}, "--json", old=both))["admins"][0] == "refused"
    assert (
        rows(diff({"admins": [role("b")]}, "--json", "--deployer", role("b"), old=both))["admins"][0]
        == "deletes"
    )


@pytest.mark.parametrize("provisioner", [{"karpenter": {"install": True}}, {"auto_mode": {"node_pools": []}}])
def test_a_pool_rolls_when_its_nodes_would_drift(diff, provisioner):
    old = edited(OLD, {**provisioner, **groups(own=None), "node_pools": {"a": {}, "b": {}, "c": {}}})
    pools = {"a": {"disk_gb": 90, "labels": {"x": "y"}}, "b": {"weight": 5}, "c": None}
    found = rows(diff({"node_pools": pools}, "--json", old=old))
    assert {setting: (effect, subject[-2:]) for setting, (effect, subject) in found.items()} == {
        "node_pools.c": ("deletes", " c"),
        "node_pools.a.disk_gb": ("rolls", " a"),
        "node_pools.a.labels.x": ("rolls", " a"),
        "node_pools.b.weight": ("updates", " b"),
    }
    assert len(rows(diff({"version": "1.34"}, "--json", old=old))["version"]) == len(["rolls", WEB, *pools])


@pytest.mark.parametrize("name", STACKS)
def test_a_shipped_stack_planned_over_itself_changes_nothing(name):
    source = Source.read(stack_file(name))
    assert trials.Trials(source, source, Home(None, None, None)).of([]) == trials.Trial()


def test_text_and_markdown_say_who_gains_access_and_what_is_drained(diff):
    patch = {"access_entries": {"ann": {"principal": role("ann"), "policies": ["View"]}}, **groups(web=None)}
    lines = diff(patch)[1].splitlines()
    assert [line.split(" (")[0] for line in lines[:3]] == [
        "old.yaml -> new.yaml: ok",
        f"  deletes {WEB}",
        f"  drains {WEB}",
    ]
    assert f"    {role('ann')} gets AmazonEKSViewPolicy on the whole cluster" in lines
    assert f"| **drains** | {WEB} " in diff(patch, "--format=markdown")[1]
    assert "drains" not in diff({"node_group_defaults": {"drain": False}, **groups(web=None)})[1]


def test_the_manuals_output_is_real(diff):
    endpoint = {"public": True, "public_cidrs": ["192.0.2.0/24"]}
    old = {"name": "shop", "version": "1.35", "endpoint": endpoint, **groups(web={})}
    disk = groups(web={"disk_gb": 50})
    assert json.loads(diff(disk, "--json", old=old)[1]) == json.loads(examples("docs/diff.md", "json")[0])
    more = {"endpoint": {"public_cidrs": ["198.51.100.0/24"]}, **groups(web={"labels": {"tier": "web"}})}
    assert diff(edited(disk, more), old=old)[1].partition("\n")[2] in (ROOT / "docs/diff.md").read_text()


def test_a_stack_files_config_and_secrets_are_settings_too(diff):
    def stack(cipher, **config):
        spec = edited(OLD, groups(web={"pre_script": {"secure": cipher}}))
        return {"config": {"aws:region": "eu-west-1", "shop:cluster": spec, **config}}

    result = diff(stack("two", **{"aws:defaultTags": {"tags": {"a": "b"}}}), "--json", old=stack("one"))
    script, tags = json.loads(result[1])["changes"]
    assert (script["old"], script["new"], script["effect"]) == ("[secret]", "[secret]", "rolls")
    assert (tags["setting"], tags["subjects"]) == ("aws:defaultTags", ["the tags"])
    moved = diff(stack("one", **{"aws:region": "us-east-2"}), "--json", old=stack("one"))
    assert rows(moved) == {"aws:region": ("refused", CLUSTER)}


def test_a_copy_of_a_stack_file_is_said_to_share_its_base(run):
    run("init", ".")
    Path("old.yaml").write_text(Path("Pulumi.dev.yaml").read_text())
    out = run("diff", "old.yaml", "Pulumi.dev.yaml")[1]
    assert out.splitlines()[1] == "  changes nothing"
    assert "not judged: base.yaml: both sides have this base as it is now" in out


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def test_a_revision_has_its_own_bases_and_links(run):
    run("init", "infra/shop")
    Path("infra/shop/base.yaml").rename("infra/small.yaml")
    Path("infra/shop/base.yaml").symlink_to("../small.yaml")
    for command in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(*command)
    Path("infra/small.yaml").rename("infra/large.yaml")
    Path("infra/shop/base.yaml").unlink()
    Path("infra/shop/base.yaml").write_text(Path("infra/large.yaml").read_text().replace("1.35", "1.36"))
    found = rows(run("diff", "infra/shop/Pulumi.prod.yaml", "--against=HEAD", "--json"))
    assert found == {"version": ("rolls", "node group general")}

    Path("new.yaml").write_text(json.dumps(OLD))
    for revision, words in (
        ("HEAD", "HEAD:new.yaml: cannot be read: HEAD has no"),
        ("--all", "is no revision"),
    ):
        code, _, err = run("diff", "new.yaml", f"--against={revision}")
        assert (code, words in err) == (2, True), err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a.yaml"], "Give two files"),
        (["a.yaml", "a.yaml", "--against=HEAD"], "Give two files"),
        (["a.yaml", "--against=HEAD"], "is in no git repository"),
        (["a.yaml", "none.yaml"], "none.yaml: cannot be read"),
    ],
)
def test_bad_input_exits_2(run, arguments, words):
    Path("a.yaml").write_text(json.dumps(OLD))
    code, out, err = run("diff", *arguments)
    assert (code, out, words in err) == (2, "", True), err
