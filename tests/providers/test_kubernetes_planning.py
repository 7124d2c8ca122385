import json
import sys

import pytest

from eks_components.sandbox.kubeconfig import document
from eks_components.sandbox.providers.drift import refreshed
from eks_components.sandbox.providers.kubernetes.kubeconfig import Tokens, active_context
from eks_components.sandbox.providers.kubernetes.plugin import KubernetesPlugin
from eks_components.sandbox.providers.plugin import Engine, InvalidInputs, Options, ProviderError, State, Urn
from eks_components.sandbox.providers.values import UNKNOWN

CONFIG_MAP = Urn("kubernetes:core/v1:ConfigMap", "settings")
PATCH = Urn("kubernetes:core/v1:ConfigMapPatch", "settings")
NAMED = {"metadata": {"name": "aws-auth"}}
EXEC_VERSION = "client.authentication.k8s.io/v1beta1"


def plugin(**settings):
    made = KubernetesPlugin("kubernetes", Engine({}, "/"))
    made.configure(settings)
    return made


def kubeconfig(server="https://127.0.0.1:1", token="a"):
    return json.dumps(document("demo", server, token=token))


def verdict(diff):
    if any(change.replaces for change in diff.changes):
        return "delete first" if diff.delete_first else "replace"
    return "update" if diff.changes else "same"


@pytest.mark.parametrize(
    ("urn", "settings", "old", "edit", "expected"),
    [
        (CONFIG_MAP, {}, NAMED, {}, "same"),
        (CONFIG_MAP, {}, NAMED, {"data": {"a": "2"}}, "delete first"),
        (CONFIG_MAP, {}, NAMED, {"data": UNKNOWN}, "delete first"),
        (CONFIG_MAP, {}, {}, {"data": {"a": "2"}}, "replace"),
        (CONFIG_MAP, {}, NAMED, {"metadata": {"name": "other"}}, "replace"),
        (CONFIG_MAP, {}, NAMED, {"metadata": {"name": "aws-auth", "namespace": "default"}}, "same"),
        (CONFIG_MAP, {}, NAMED, {"metadata": {"name": "aws-auth", "labels": {"a": "b"}}}, "update"),
        (CONFIG_MAP, {"enableConfigMapMutable": "true"}, NAMED, {"data": {"a": "2"}}, "update"),
        (PATCH, {}, NAMED, {"data": {"a": "2"}}, "update"),
    ],
)
def test_a_change_to_a_config_map_is_planned_as_the_real_provider_would(urn, settings, old, edit, expected):
    provider, program = plugin(**settings), old | {"data": {"a": "1"}}
    before = provider.check(urn, {}, program, b"1")
    after = provider.check(urn, before, program | edit, b"2")
    assert verdict(provider.diff(urn, State("id", {}, before), after, Options())) == expected


@pytest.mark.parametrize(
    ("identifiers", "new", "expected"),
    [
        ((None, None), kubeconfig(), "same"),
        ((None, None), kubeconfig(token="b"), "update"),
        ((None, None), kubeconfig(server="https://127.0.0.1:2"), "replace"),
        ((None, None), UNKNOWN, "replace"),
        (("a", "a"), UNKNOWN, "update"),
        (("a", "a"), kubeconfig(server="https://127.0.0.1:2"), "update"),
        (("a", "b"), kubeconfig(), "replace"),
        (("a", UNKNOWN), kubeconfig(), "replace"),
        ((None, "a"), kubeconfig(), "update"),
        (("a", None), kubeconfig(), "update"),
    ],
)
def test_the_provider_is_replaced_only_when_it_may_be_another_cluster(identifiers, new, expected):
    old = {"kubeconfig": kubeconfig(), "clusterIdentifier": identifiers[0]}
    diff = plugin().diff_config(old, {"kubeconfig": new, "clusterIdentifier": identifiers[1]})
    assert verdict(diff) == expected


def test_a_patch_needs_a_name():
    with pytest.raises(InvalidInputs, match=r"metadata\.name"):
        plugin().check(PATCH, {}, {}, b"1")


@pytest.mark.parametrize("setting", [{"renderYamlToDirectory": "out"}, {"enableServerSideApply": "false"}])
def test_a_setting_that_would_have_no_effect_is_refused(setting):
    with pytest.raises(InvalidInputs, match=next(iter(setting))):
        plugin().check_config(setting)


def test_an_unreachable_cluster_fails_a_delete_unless_the_provider_is_told_to_forget():
    state = State("aws-auth", {}, NAMED)
    with pytest.raises(ProviderError, match="cluster is unreachable"):
        plugin(kubeconfig="{}").delete(CONFIG_MAP, state, Options())
    assert plugin(kubeconfig="{}", deleteUnreachable="true").read(CONFIG_MAP, state) is None


def counting_tokens(directory, expires):
    """An exec plugin whose token grows by one letter each time that it runs."""
    script = (
        "import json, os; open('runs', 'a').write(os.environ['LETTER']);"
        f"status = dict(token=open('runs').read(), expirationTimestamp={expires!r});"
        f"print(json.dumps(dict(apiVersion={EXEC_VERSION!r}, status=status)))"
    )
    command = {"command": sys.executable, "args": ["-c", script], "env": [{"name": "LETTER", "value": "x"}]}
    return Tokens({"exec": command | {"apiVersion": EXEC_VERSION}}, Engine({}, str(directory)))


def test_a_token_is_kept_until_it_is_refused(tmp_path):
    tokens = counting_tokens(tmp_path, "2999-01-01T00:00:00Z")
    assert [tokens.get(), tokens.get()] == ["x", "x"]
    tokens.refused()
    assert tokens.get() == "xx"


def test_an_expired_token_is_fetched_again(tmp_path):
    tokens = counting_tokens(tmp_path, "2000-01-01T00:00:00Z")
    assert [tokens.get(), tokens.get()] == ["x", "xx"]


def test_a_missing_exec_plugin_is_named(tmp_path):
    tokens = Tokens({"exec": {"command": "absent"}}, Engine({"PATH": str(tmp_path)}, str(tmp_path)))
    with pytest.raises(ProviderError, match="executable absent not found"):
        tokens.get()


def test_with_no_kubeconfig_the_environments_files_are_merged(tmp_path):
    (tmp_path / "first").write_text(kubeconfig(server="https://127.0.0.1:7"))
    (tmp_path / "second").write_text(kubeconfig())
    engine = Engine({"KUBECONFIG": "absent:first:second"}, str(tmp_path))
    assert active_context({}, engine).cluster == {"server": "https://127.0.0.1:7"}


def test_a_refresh_reports_drift_but_not_the_servers_own_rewriting():
    inputs = {"hostNetwork": False, "containers": [{"cpu": "0.5", "image": "a"}]}
    before = {"containers": [{"cpu": "500m", "image": "a", "pullPolicy": "Always"}]}
    after = {"containers": [{"cpu": "500m", "image": "b", "pullPolicy": "Always"}], "status": "new"}
    assert refreshed(inputs, before, after, ordered=True) == inputs | {
        "containers": [{"cpu": "0.5", "image": "b"}]
    }
