"""Applications as users have them: a public one, a dump of a cluster, and those of their own program."""

import json
import subprocess

import pytest

from eks_components import InputError
from tests.support.repository import COMMAND, ROOT
from tests.support.specs import SMALL, edited
from tests.support.workloads import deployment, guarded, pod, stateful_set, verdicts, written

BOUTIQUE = ROOT.parent / "shared" / "public" / "workloads" / "online-boutique.yaml"
TWO_GROUPS = edited(SMALL, {"node_groups": {"a": {"desired_size": 2}, "b": {}}})
LARGER = {"node_groups": {"a": {"instance_types": ["m6i.xlarge"]}}}
PROGRAM = """\
import os

import pulumi
import pulumi_kubernetes as k8s

from eks_components import Platform, load_spec

platform = Platform("cluster", load_spec(os.environ["SPEC_FILE"]))
opts = pulumi.ResourceOptions(provider=platform.kubernetes_provider())
config, labels = pulumi.Config(), {"app": "web"}
pod = {"containers": [{"name": "web", "image": config.require("image")}]}
template = {"metadata": {"labels": labels}, "spec": pod}
spec = {"selector": {"match_labels": labels}, "template": template}
spec["replicas"] = config.require_int("replicas")
k8s.apps.v1.Deployment("web", metadata={"name": "web"}, spec=spec, opts=opts)
k8s.policy.v1.PodDisruptionBudget("web", spec={"max_unavailable": 1, "selector": spec["selector"]}, opts=opts)
"""


def rehearse_files(directory, specs, *flags):
    for number, spec in enumerate(specs):
        (directory / f"{number}.json").write_text(json.dumps(spec))
    argv = [COMMAND, "rehearse", *(f"{number}.json" for number in range(len(specs))), *flags]
    return subprocess.run(argv, cwd=directory, capture_output=True, text=True, check=False)


def test_too_many_pods_are_refused_before_a_sandbox_starts(tmp_path):
    run = rehearse_files(tmp_path, [TWO_GROUPS], "--workloads", written(tmp_path, deployment("a", 10**6)))
    assert (run.returncode, run.stdout) == (2, "")
    assert run.stderr.startswith(f"{tmp_path}/apps.json: has 1,000,000 pods, and the limit is ")


@pytest.mark.sandbox
@pytest.mark.soak
@pytest.mark.skipif(not BOUTIQUE.exists(), reason="needs ../shared")
def test_online_boutique_gets_the_same_verdicts_on_every_run(tmp_path):
    replaced = edited(TWO_GROUPS, LARGER)
    specs = [TWO_GROUPS, replaced, edited(replaced, {"version": "1.34"})]
    runs = [rehearse_files(tmp_path, specs, "--workloads", BOUTIQUE, "--json") for _ in range(2)]
    assert [run.returncode for run in runs] == [0, 0], runs
    once, again = ([step["workloads"] for step in json.loads(run.stdout)["steps"]] for run in runs)
    assert once == again
    first, replacement, upgrade = ({each["verdict"] for each in step} for step in once)
    assert (first, replacement, upgrade) == ({"ok"}, {"ok", "interrupted"}, {"interrupted"})
    assert [[each["ready_after"] for each in step] for step in once] == [[1] * 11] * 3
    assert json.loads(runs[0].stdout)["steps"][0]["skipped"] == {"Service": 12, "ServiceAccount": 10}


@pytest.mark.sandbox
@pytest.mark.soak
def test_a_dump_of_a_cluster_gives_the_verdicts_of_its_manifests(rehearse, tmp_path):
    apps = [*guarded("web"), stateful_set("db", 2), pod("debug"), deployment("agent", kind="DaemonSet")]
    original = rehearse(workloads=written(tmp_path, *apps))
    expected = original.deploy(TWO_GROUPS, preview=False).workloads
    kinds = "all,pdb,pvc,pv,storageclass,priorityclass,namespaces,nodes,configmaps"
    dump = tmp_path / "dump.yaml"
    dump.write_text(original.sandbox.kubectl("get", kinds, "-A", "-o=yaml", admin=True, check=True).stdout)
    copy = rehearse(workloads=dump)
    step = copy.deploy(TWO_GROUPS, preview=False)
    assert set(verdicts(step).values()) == {"ok"}
    assert step.workloads == expected
    for kind in ("pods", "persistentvolumes"):
        assert len(copy.sandbox.kube_get(kind)["items"]) == len(original.sandbox.kube_get(kind)["items"])
    step = copy.deploy(edited(TWO_GROUPS, {"generation": 2}), preview=False)
    assert (step.result, set(verdicts(step).values())) == ("ok", {"stranded"})
    assert step.workload("shop/web").message.startswith("its cluster is gone")


@pytest.mark.sandbox
@pytest.mark.soak
def test_all_that_the_api_server_refuses_is_named_with_its_line(rehearse, tmp_path):
    typo, bare = (
        edited(deployment("a"), {"spec": {"replica": 2}}),
        edited(deployment("b"), {"spec": {"selector": None}}),
    )
    with pytest.raises(
        InputError, match=r'(?s)apps.json:1: Deployment a: .*"spec.replica".*apps.json:2: .*selector'
    ):
        rehearse(workloads=written(tmp_path, typo, bare)).deploy(TWO_GROUPS, preview=False)


@pytest.mark.sandbox
@pytest.mark.long
def test_the_fixture_judges_what_the_users_program_makes(rehearse):
    spec = edited(SMALL, {"node_groups": {"a": {}}})
    rehearsal = rehearse(PROGRAM, config={"image": "web:1", "replicas": 4})
    assert verdicts(rehearsal.deploy(spec, preview=False)) == {"web": "ok"}
    step = rehearsal.deploy(config={"image": "web:2", "replicas": 2}, preview=False)
    assert verdicts(step) == {"web": "ok"}  # Neither its own rollout nor fewer replicas is harm.
    undrained = edited(edited(spec, LARGER), {"node_groups": {"a": {"drain": False}}})
    assert verdicts(rehearsal.deploy(undrained, preview=False)) == {"web": "budget_broken"}
    with pytest.raises(AssertionError, match=r"(?s)budget_broken  default/web .*Found: 1 broken budget\."):
        rehearsal.finish().assert_clean()
