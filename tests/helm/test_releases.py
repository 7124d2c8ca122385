"""Helm releases, through the real helm and a real API server."""

import pytest

from eks_components.errors import InputError
from eks_components.sandbox import Sandbox
from eks_components.sandbox.providers.plugin import InvalidInputs, Options, PartialFailure, ProviderError
from eks_components.sandbox.providers.values import UNKNOWN
from tests.helm.site import REMOTE, URN, deployment, write_chart

pytestmark = pytest.mark.sandbox

NOTE = """
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {{ toJson .Values }}
"""


def changes(site, state, **inputs):
    found = site.plugin.diff(URN, state, site.check(state, **inputs), Options()).changes
    return {".".join(change.path): change.replaces for change in found}


def test_a_local_chart_is_installed_upgraded_refreshed_and_removed(site, tmp_path):
    chart, text = write_chart(tmp_path / "notes", note=NOTE), 'a,b={{ c }} "é"\n😀'
    inputs = {"chart": chart, "name": "notes", "namespace": "notes", "createNamespace": True}
    inputs |= {"values": {"text": text}, "valueYamlFiles": [{"text": "text: under\nmore: kept"}]}
    path = "/api/v1/namespaces/notes/configmaps/notes"
    state = site.install(**inputs)
    assert site.get(path)["data"] == {"text": text, "more": "kept"}
    assert (state.id, state.outputs["resourceNames"]) == ("notes/notes", {"ConfigMap/v1": ["notes"]})
    assert site.plugin.read(URN, state) == state
    assert changes(site, state, **inputs) == {}
    assert changes(site, state, **inputs | {"name": "other"}) == {"name": True}
    assert changes(site, state, **inputs | {"values": UNKNOWN}) == {"values": False}
    with pytest.raises(ProviderError, match="cannot re-use a name") as taken:
        site.install(**inputs)
    assert not isinstance(taken.value, PartialFailure)  # Or a destroy would remove another's release.

    write_chart(tmp_path / "notes", "1.1.0")
    assert changes(site, state, **inputs) == {"version": False}
    state = site.upgrade(state, **inputs | {"values": {"text": "new"}})
    assert (site.get(path)["data"]["text"], state.outputs["status"]["revision"]) == ("new", 2)
    site.uninstall(state)
    assert site.is_gone(path)
    assert site.plugin.read(URN, state) is None


def test_a_release_whose_pods_cannot_run_fails_stays_in_state_and_can_be_mended(site, tmp_path, impatient):
    chart = write_chart(tmp_path / "stuck", pods=deployment("stuck", nodeSelector={"no": "where"}))
    with pytest.raises(PartialFailure, match=r"(?s)deadline exceeded.*default/stuck-") as failure:
        site.install(chart=chart)
    assert failure.value.state.outputs["status"]["status"] == "failed"
    site.box.cloud.set_patience(20)
    write_chart(tmp_path / "stuck", pods=deployment("stuck"))
    state = site.upgrade(failure.value.state, chart=chart)
    assert state.outputs["status"]["status"] == "deployed"
    site.uninstall(state)


def test_a_remote_chart_comes_from_the_folder_or_gets_a_stand_in_and_is_never_fetched(site, charts):
    write_chart(charts / "at-hand", "2.0.0", note=NOTE)
    real = site.install(chart="at-hand", version="2.0.0", **REMOTE)
    stand_in = site.install(chart="oci://127.0.0.1:1/charts/absent", version="3.1.4")
    assert [bool(state.outputs["resourceNames"]) for state in (real, stand_in)] == [True, False]
    assert "absent 3.1.4 (empty)" in site.box.stand_ins
    assert not any("at-hand" in line for line in site.box.stand_ins)
    with pytest.raises(InvalidInputs, match=r"has at-hand at 2\.0\.0, but not at 2\.1\.0"):
        site.check(chart="at-hand", version="2.1.0", **REMOTE)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"chart": "./missing"}, "not found"),
        ({"chart": "nginx"}, "repo_name/path_to_chart"),
        ({"chart": "a/b", "valueYamlFiles": [{"text": "- 1"}]}, "must be a map"),
        ({"chart": "a/b", "valueYamlFiles": [{"path": "missing.yaml"}]}, "No such file"),
    ],
)
def test_bad_inputs_are_refused_in_the_preview(site, inputs, message):
    with pytest.raises(InvalidInputs, match=message):
        site.check(**inputs)


def test_a_folder_of_charts_must_exist(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        Sandbox(charts=tmp_path / "missing")
