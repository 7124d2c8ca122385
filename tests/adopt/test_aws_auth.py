import json

import pytest
from ruamel.yaml import YAML

from tests.adopt.support import SHARED, needs_shared, run

ROLE = "arn:aws:iam::111122223333:role"
NODE = "username: 'system:node:{{EC2PrivateDNSName}}', groups: [system:nodes, system:bootstrappers"


@pytest.fixture
def converted(tmp_path):
    def go(*options, **data):
        path = tmp_path / "aws-auth.json"
        metadata = {"name": "aws-auth", "namespace": "kube-system", "uid": "1"}
        path.write_text(
            json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
        )
        result = run("convert", path, *options)
        return YAML(typ="safe").load(result.stdout), result

    return go


def test_rows_and_unquoted_account_ids_are_carried_over(converted):
    spec, result = converted(
        mapRoles=f"- {{RoleARN: {ROLE}/ops, USERNAME: ops, groups: [ops, 007]}}",
        mapUsers="",
        mapAccounts="- 000000000000\n- 012345670123\n",
    )
    assert spec == {
        "aws_auth": {
            "roles": [{"arn": f"{ROLE}/ops", "username": "ops", "groups": ["ops", "007"]}],
            "accounts": ["000000000000", "012345670123"],
        }
    }
    assert result.stderr == ""


def test_of_two_rows_for_one_role_the_last_counts(converted):
    spec, result = converted(
        mapRoles=f"- {{rolearn: {ROLE}/A, groups: [old]}}\n- {{rolearn: {ROLE}/a, groups: [new]}}"
    )
    assert spec["aws_auth"]["roles"] == [{"arn": f"{ROLE}/a", "groups": ["new"]}]
    assert "data.mapRoles[0]: not carried over" in result.stderr


def test_what_the_authenticator_ignores_is_reported(converted):
    spec, result = converted(mapRoles=f"- {{rolearn: {ROLE}/team/a, group: [ops]}}", owner="me")
    assert (result.exit_code, spec) == (0, {"aws_auth": {}})  # A spec would give the role access.
    for part in ("data.mapRoles[0].group: not carried", "data.owner: not carried", "has a path"):
        assert part in result.stderr


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"maproles": "[]"}, "Rename the key to `mapRoles`"),
        ({"mapRoles": [{"rolearn": f"{ROLE}/a"}]}, "Add the bar: `mapRoles: |`"),
        ({"mapRoles": f"- rolearn: {ROLE}/a\n  groups:\n    - a\n     - b"}, "a space too many"),
        ({"mapRoles": f"- rolearn: {ROLE}/a\n groups: []"}, "cannot read this YAML"),
        ({"mapRoles": f"rolearn: {ROLE}/a"}, "is not a list"),
        ({"mapRoles": f"- {{rolearn: {ROLE}/a, groups: ops}}"}, "groups: 'ops' is not a list"),
        ({"mapUsers": f"- rolearn: {ROLE}/a"}, "has `rolearn` but no `userarn`"),
        ({"mapRoles": f"- {{rolearn: {ROLE}/a, groups: [a], Groups: [b]}}"}, "only one counts"),
        ({"mapAccounts": "- 12345"}, "data.mapAccounts[0]"),
    ],
)
def test_a_mistake_is_named(converted, data, message):
    _, result = converted(**data)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_access_entries_give_the_same_access(converted):
    spec, result = converted(
        "--access-entries",
        mapRoles=f"""
- {{rolearn: {ROLE}/linux, {NODE}]}}
- {{rolearn: {ROLE}/windows, {NODE}, eks:kube-proxy-windows]}}
- {{rolearn: {ROLE}/admin, username: 'admin:{{{{SessionName}}}}', groups: [system:masters, ops]}}
""",
        mapUsers="- {userarn: arn:aws:iam::111122223333:user/admin, groups: [dev]}",
    )
    assert spec["access_entries"] == {
        "linux": {"principal": f"{ROLE}/linux", "type": "EC2_LINUX"},
        "windows": {"principal": f"{ROLE}/windows", "type": "EC2_WINDOWS"},
        "admin": {
            "principal": f"{ROLE}/admin",
            "username": "admin:{{SessionName}}",
            "groups": ["ops"],
            "policies": [{"name": "ClusterAdmin"}],
        },
        "admin-2": {"principal": "arn:aws:iam::111122223333:user/admin", "groups": ["dev"]},
    }
    assert "not carried over" not in result.stderr


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"mapRoles": f"- {{rolearn: {ROLE}/a, username: '{{{{SessionName}}}}'}}"}, "colon"),
        ({"mapRoles": f"- {{rolearn: {ROLE}/a, username: 'system:dev'}}"}, "'system:dev'"),
        ({"mapRoles": f"- {{rolearn: {ROLE}/a, groups: [system:monitoring]}}"}, "'system:monitoring'"),
        ({"mapRoles": f"- {{rolearn: {ROLE}/AWSServiceRoleForBatch, username: batch}}"}, "service-linked"),
        ({"mapAccounts": "- 111122223333"}, "whole account"),
    ],
)
def test_what_no_access_entry_can_hold_is_refused_and_can_stay_in_aws_auth(converted, data, message):
    _, result = converted("--access-entries", **data)
    assert (result.exit_code, result.stdout, message in result.stderr) == (2, "", True)
    assert converted(**data)[0]["aws_auth"]


MISTAKES = {
    "aws-auth-crazy-case-top-keys": "letter case",
    "aws-auth-lower-case-top-keys": "letter case",
    "aws-auth-missing-bar": "Add the bar",
    "aws-auth-space-out-of-place": "a space too many",
}


@needs_shared
@pytest.mark.parametrize("path", sorted(SHARED.glob("public/aws-auth/*.yaml")), ids=lambda path: path.stem)
def test_each_sample_of_the_authenticator_is_read_as_it_does_or_has_its_mistake_named(path):
    result = run("convert", path)
    if path.stem in MISTAKES:
        assert result.exit_code == 2
        assert MISTAKES[path.stem] in result.stderr
    else:
        section = YAML(typ="safe").load(result.stdout)["aws_auth"]
        assert section["roles"][0]["groups"] == ["system:bootstrappers", "system:nodes"]
        assert section["users"][0]["arn"] == "arn:aws:iam::555555555555:user/admin"
        assert section["accounts"] == ["555555555555"]
