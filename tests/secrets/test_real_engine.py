"""A sample of the settings, under the real engine and providers."""

import json

import pytest

from eks_components.errors import dotted_key
from tests.secrets.support import canary, decoded, put
from tests.support.specs import SELF_MANAGED, SMALL, role

pytestmark = [pytest.mark.sandbox, pytest.mark.soak]

PROGRAM = """\
import pulumi

from eks_components import Platform, spec_from_config

platform = Platform("cluster", spec_from_config())
pulumi.export("kubeconfig", platform.kubeconfig)
pulumi.export("cluster", platform.ref.export())
"""
POLICY = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:Get*", "Resource": "*"}]}
SPEC = {
    **SMALL,
    "auth_mode": "API_AND_CONFIG_MAP",
    "endpoint": {"public": True, "public_cidrs": ["", "0.0.0.0/0"]},
    "aws_auth": {"roles": [{"arn": role("dev"), "username": "dev"}]},
    "security_group": {"rules": {"vpn": {"port": 443}}},
    "node_groups": {"web": {"role": {"inline_policies": {"read": POLICY}}}, "own": SELF_MANAGED},
    "workload_identities": {"app": {"namespace": "apps", "service_account": "app"}},
}
SCRIPT = ("node_groups", "web", "pre_script")
PATHS = [
    SCRIPT,
    ("tags", "owner"),
    ("endpoint", "public_cidrs", 0),
    ("aws_auth", "roles", 0, "username"),
    ("security_group", "rules", "vpn", "cidr"),
    ("node_groups", "web", "role", "inline_policies", "read", "Id"),
    ("node_groups", "web", "labels", "team"),
    ("node_groups", "own", "labels", "team"),
    ("addons", "coredns", "values", "podAnnotations", "token"),
]


def set_value(stack, flag, path, value):
    stack.pulumi("config", "set", flag, "--path", f"cluster.{dotted_key(path)}", value, check=True)


def test_secrets_that_were_stored_in_the_clear_are_hidden_by_the_next_update(sandbox, tmp_path):
    (tmp_path / "Pulumi.yaml").write_text("name: app\nruntime: python\n")
    (tmp_path / "__main__.py").write_text(PROGRAM)
    stack, data, signs = sandbox.stack(program=tmp_path), SPEC, {}
    for path in PATHS:
        value, signs[path] = canary(path)
        data = put(data, path, value)

    def found(*results):
        text = decoded("\n".join([json.dumps(stack.state()), *(result.output for result in results)]))
        return [path for path, sign in signs.items() if sign in text]

    stack.set_config("cluster", data)
    stack.up(check=True)
    assert found() == PATHS

    for path in PATHS:
        set_value(stack, "--secret", path, canary(path)[0])
    calls = len(sandbox.cloud.journal())
    hidden = stack.up("--diff", check=True)
    assert [call for call in sandbox.cloud.journal(calls) if call.mutating] == []
    assert found(hidden, stack.refresh("--diff", check=True)) == []

    for path in (SCRIPT, ("tags", "owner"), ("aws_auth", "roles", 0, "username")):
        value, signs[(*path, "new")] = canary(path, seed=12)
        set_value(stack, "--secret", path, value)
    set_value(stack, "--plaintext", ("node_groups", "web", "labels", "tier"), "readable")
    changed = stack.up("--refresh", "--diff", preview=True, check=True)
    assert found(changed, stack.pulumi("stack", "output", "--json", check=True)) == []
    assert "readable" in changed.output

    stack.pulumi("config", "rm", "--path", "cluster.aws_auth", check=True)
    assert found(stack.up("--diff", check=True)) == []

    set_value(stack, "--secret", ("name_prefix",), SMALL["name_prefix"])
    assert "name_prefix: is a secret" in stack.preview().output
    set_value(stack, "--plaintext", ("name_prefix",), SMALL["name_prefix"])
    assert found(stack.preview("--expect-no-changes", check=True), stack.destroy("--diff", check=True)) == []
