"""What stands in the way of an upgrade."""

import json
from datetime import date

import pytest
import yaml

from eks_components import cli
from eks_components.facts.steps import minor
from eks_components.rehearsal.specs import SpecFile
from eks_components.rehearsal.upgrade.planning import plan_upgrade
from eks_components.rehearsal.upgrade.removed_apis import removal_of
from eks_components.rehearsal.workloads.manifests import Manifest
from tests.support.repository import ROOT
from tests.support.specs import edited

SPEC = {"name_prefix": "shop", "version": "1.32", "node_groups": {"web": {}}}
PLUTO = ROOT.parent / "shared" / "public" / "removed-apis.yaml"
POD = {"containers": [{"name": "app", "image": "app", "readinessProbe": {"tcpSocket": {"port": 80}}}]}
SPREAD = {"topologySpreadConstraints": [{"topologyKey": "kubernetes.io/hostname"}]}


def upgrade(edits=None, to="1.36", objects=(), today=date(2026, 6, 1)):
    manifests = [Manifest(body, "apps.yaml", line) for line, body in enumerate(objects, 1)]
    return plan_upgrade(SpecFile.of(edited(SPEC, edits or {}), "spec"), to, manifests, today)


def found(*arguments, **options):
    return [(f.level, f.check) for f in upgrade(*arguments, **options).findings if f.check != "support"]


def thing(kind, api="v1", name="web", **spec):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec}


def app(replicas=2, kind="Deployment", **pod):
    template = {"metadata": {"labels": {"app": "web"}}, "spec": POD | SPREAD | pod}
    return thing(kind, "apps/v1", replicas=replicas, template=template)


def budget(name="web", **spec):
    return thing("PodDisruptionBudget", "policy/v1", name, selector={"matchLabels": {"app": "web"}}, **spec)


def web(**settings):
    return {"node_groups": {"web": settings}}


def proxy(**settings):
    return {"addons": {"kube-proxy": settings}}


OWN_IMAGE = {"ami_id": "ami-0123456789abcdef0", "os": "al2023"}
CROWDED = {"desired_size": 100, "max_size": 100, "max_unavailable_percent": 100}
FINE = budget(maxUnavailable=1)
SCALER = thing("HorizontalPodAutoscaler", minReplicas=3, scaleTargetRef={"kind": "Deployment", "name": "web"})


@pytest.mark.parametrize(
    ("edits", "to", "expected"),
    [
        ({}, "1.36", []),
        (web(version="1.32"), "1.35", [("warning", "node-skew")]),
        (web(version="1.32"), "1.36", [("blocker", "node-skew")]),
        (web(**OWN_IMAGE), "1.33", [("warning", "pinned-image")]),
        (web(**OWN_IMAGE), "1.36", [("blocker", "pinned-image")]),
        (web(release_version="1.32.3-20250501"), "1.33", [("blocker", "pinned-release")]),
        (web(os="al2"), "1.33", [("blocker", "al2")]),
        (web(os="al2") | {"version": "1.31"}, "1.32", [("warning", "al2")]),
        (web(kubelet={"args": ["--pod-infra-container-image=p"]}), "1.34", []),
        (web(kubelet={"args": ["--pod-infra-container-image=p"]}), "1.35", [("blocker", "kubelet-flag")]),
        (web(kind="self_managed", drain=False), "1.33", [("warning", "budgets-ignored")]),
        (web(force_update=True), "1.33", [("warning", "budgets-ignored")]),
        (proxy(version="v1.32.0-eksbuild.2"), "1.35", [("warning", "addon-version")]),
        (proxy(version="v1.32.0-eksbuild.2"), "1.36", [("blocker", "addon-version")]),
        (proxy(values={"mode": "ipvs"}), "1.35", [("warning", "ipvs")]),
        (
            {"fargate_profiles": {"a": {"selectors": [{"namespace": "a"}]}}},
            "1.33",
            [("warning", "node-skew")],
        ),
        (web(desired_size=3, max_size=3) | {"network": {"cidr": "10.0.0.0/20"}}, "1.33", []),
        (web(**CROWDED) | {"network": {"cidr": "10.0.0.0/20"}}, "1.33", [("blocker", "addresses")]),
        (web(**CROWDED, update_strategy="minimal") | {"network": {"cidr": "10.0.0.0/20"}}, "1.33", []),
        (web(max_size=150) | {"network": {"cidr": "10.0.0.0/20"}}, "1.33", [("warning", "addresses")]),
        (
            web(desired_size=150, max_size=150) | {"network": {"cidr": "10.0.0.0/20"}},
            "1.33",
            [("blocker", "addresses")],
        ),
    ],
)
def test_a_setting_that_holds_the_upgrade_back_is_reported_once(edits, to, expected):
    assert found(edits, to) == expected


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([app(), FINE], []),
        ([app(), FINE, app(), FINE], []),
        ([app(0)], []),
        ([app(), budget(maxUnavailable=0)], [("blocker", "blocking-budget")]),
        ([app(), budget(minAvailable=2)], [("blocker", "blocking-budget")]),
        ([app(), budget(minAvailable="51%")], [("blocker", "blocking-budget")]),
        ([app(), budget(minAvailable="50%")], []),
        ([app(), budget(maxUnavailable="1%")], []),
        ([app(1), SCALER, budget(minAvailable=2)], []),
        ([budget(minAvailable="100%")], [("blocker", "blocking-budget")]),
        ([budget(minAvailable=5)], []),
        ([app(), FINE, budget("other", minAvailable=1)], [("blocker", "overlapping-budgets")]),
        ([app(), edited(FINE, {"metadata": {"namespace": "other"}})], [("warning", "no-budget")]),
        ([app(1)], [("warning", "single-replica")]),
        ([thing("Pod", **POD)], [("warning", "bare-pod")]),
        ([edited(thing("Pod", **POD), {"metadata": {"ownerReferences": [{"kind": "Job"}]}})], []),
        ([app(topologySpreadConstraints=None), FINE], [("warning", "no-spread")]),
        ([app(containers=[{"name": "app"}]), FINE], [("warning", "no-readiness-probe")]),
        (
            [app(kind="StatefulSet", terminationGracePeriodSeconds=0), FINE],
            [("warning", "min-ready-seconds"), ("warning", "no-grace-period")],
        ),
        ([app(0, volumes=[{"hostPath": {"path": "/var/run/docker.sock"}}])], [("warning", "docker-socket")]),
        ([app(0, volumes=[{"gitRepo": {}}])], [("blocker", "removed-api")]),
        (
            [app(0, containers=[{"image": "r.io/ingress-nginx/controller:v1"}])],
            [("warning", "ingress-nginx")],
        ),
        ([thing("Deployment", replicas=0, template=[1]), thing("PodDisruptionBudget", selector=3)], []),
    ],
)
def test_what_a_drain_would_do_to_the_workloads_is_reported(objects, expected):
    assert found(objects=objects) == expected


def test_an_api_blocks_only_from_the_version_that_removes_it():
    flows = thing("FlowSchema", "flowcontrol.apiserver.k8s.io/v1beta3")
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(flows)}
    dumped = edited(
        flows, {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "metadata": {"annotations": applied}}
    )
    assert found({"version": "1.30"}, "1.31", [flows]) == []
    assert found({"version": "1.30"}, "1.32", [flows]) == [("blocker", "removed-api")]
    assert found({"version": "1.30"}, "1.32", [dumped]) == [("warning", "removed-api")]


def test_the_dates_of_support_are_given_for_both_ends():
    start, end = (each.message for each in upgrade(to="1.35").findings)
    assert "1.32 ended on 2026-03-23, and extended support ends on 2027-03-23" in start
    assert "1.35 ends on 2027-03-27" in end
    assert "costs more" in start


def test_the_command_gives_all_blockers_at_once_with_file_object_and_replacement(tmp_path, capsys):
    (spec := tmp_path / "prod.json").write_text(json.dumps(edited(SPEC, web(os="al2"))))
    objects = [app(), budget(maxUnavailable=0), thing("CronJob", "batch/v1beta1", "nightly")]
    (apps := tmp_path / "apps.yaml").write_text(yaml.safe_dump_all(objects))

    assert cli.run(["upgrade", str(spec), "--to", "1.34", "--workloads", str(apps)]) == 1

    text = " ".join(capsys.readouterr().out.split())
    assert f"blocker: removed-api: CronJob nightly ({apps}:" in text
    assert "Use batch/v1." in text
    assert text.endswith("Found: 3 blockers, 2 warnings.")


@pytest.mark.skipif(not PLUTO.exists(), reason="needs ../shared")
def test_the_table_has_all_that_pluto_lists_and_is_never_later():
    for row in yaml.safe_load(PLUTO.read_text())["deprecated-versions"]:
        # No such kind exists, and Kubernetes serves that API until 1.38.
        is_wrong = row["kind"] == "FlowControl" or row["version"] == "resource.k8s.io/v1beta1"
        if row["component"] == "k8s" and row["removed-in"] and not is_wrong:
            assert minor(removal_of(row["version"], row["kind"]).version) <= minor(row["removed-in"]), row


def test_pinned_controllers_are_reported_and_stepped_with_karpenter_a_step_ahead():
    autoscaler = {"version": "9.45.0", "values": {"image": {"tag": "v1.32.1"}}}
    planned = upgrade(
        {"karpenter": {"install": True, "version": "1.5.0"}, "cluster_autoscaler": autoscaler}, "1.35"
    )

    specs = [step.file.spec for step in planned.steps]
    assert [spec.karpenter.version for spec in specs] == ["1.6.0", "1.9.0", "1.9.0"]
    assert [spec.cluster_autoscaler.version for spec in specs] == ["9.47.0", "9.51.0", "9.54.0"]
    assert [spec.cluster_autoscaler.values["image"]["tag"][:5] for spec in specs] == [
        "v1.33",
        "v1.34",
        "v1.35",
    ]
    assert [each.check for each in planned.findings if each.level == "blocker"] == ["chart-version"] * 3
    assert found({"karpenter": {"install": True}, "cluster_autoscaler": True}) == []
