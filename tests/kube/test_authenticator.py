import datetime

import pytest

from eks_components.sandbox.kube import AccessEntry, Caller, Identity, Principal, aws_auth, tokens
from eks_components.sandbox.kube.authenticator import Authenticator
from tests.kube.support import ACCOUNT, CALLERS, CREATOR, DEVELOPER, NODES, role, token

KIM = CALLERS["DEVELOPER"]
ROW = aws_auth.parse({"mapRoles": f"- {{rolearn: '{DEVELOPER.arn}', username: row, groups: [rows]}}"})
ENTRY = AccessEntry(DEVELOPER, username="entry")


def from_config_map(caller, private_dns=None, **data):
    return Authenticator("CONFIG_MAP", aws_auth=aws_auth.parse(data)).authenticate(caller, private_dns)


@pytest.mark.parametrize(
    ("mode", "entries", "username"),
    [
        ("CONFIG_MAP", (ENTRY,), "row"),
        ("API_AND_CONFIG_MAP", (), "row"),
        ("API_AND_CONFIG_MAP", (ENTRY,), "entry"),
        ("API", (ENTRY,), "entry"),
        ("API", (), None),
    ],
)
def test_the_mode_decides_between_entries_and_aws_auth(mode, entries, username):
    identity = Authenticator(mode, entries=entries, aws_auth=ROW).authenticate(KIM)
    assert (identity and identity.username) == username


def test_the_creator_is_a_hidden_admin_only_until_there_are_entries():
    assert "system:masters" in Authenticator("CONFIG_MAP", CREATOR).authenticate(Caller(CREATOR)).groups
    assert Authenticator("API_AND_CONFIG_MAP", CREATOR).authenticate(Caller(CREATOR)) is None


def test_a_role_made_again_loses_its_entry_but_keeps_its_row():
    again = Caller(role("developer", generation=2))
    assert Authenticator("API", entries=(ENTRY,)).authenticate(again) is None
    assert Authenticator("CONFIG_MAP", aws_auth=ROW).authenticate(again).username == "row"


def test_a_row_must_leave_out_the_path_of_its_role():
    assert from_config_map(Caller(NODES), mapRoles=f"- {{rolearn: '{NODES.arn}', username: x}}") is None
    assert from_config_map(Caller(NODES), mapRoles=f"- {{roleARN: '{NODES.canonical_arn}', username: x}}")


def test_an_entry_is_named_after_the_session_by_default():
    identity = Authenticator("API", entries=(AccessEntry(DEVELOPER),)).authenticate(KIM)
    assert identity.username == f"arn:aws:sts::{ACCOUNT}:assumed-role/developer/kim-example.com"


def test_templates_are_filled_in():
    row = f"- rolearn: {DEVELOPER.arn}\n  username: 'a:{{{{AccountID}}}}:{{{{SessionNameRaw}}}}'"
    assert from_config_map(KIM, mapRoles=row).username == f"a:{ACCOUNT}:kim@example.com"


def test_only_an_instance_can_use_a_row_with_a_private_dns_name():
    row = f"- rolearn: {DEVELOPER.arn}\n  username: system:node:{{{{EC2PrivateDNSName}}}}"
    assert from_config_map(KIM, mapRoles=row) is None
    assert from_config_map(KIM, "ip-1", mapRoles=row).username == "system:node:ip-1"


def test_users_and_accounts_are_mapped():
    user = Principal("arn:aws:iam::000000000000:user/team/auditor")
    mapped = from_config_map(Caller(user), mapUsers=f"- {{userarn: '{user.arn}', username: a, groups: [b]}}")
    assert mapped == Identity("a", ("b",))
    assert from_config_map(Caller(user), mapAccounts='- "000000000000"') == Identity(user.arn)
    assert from_config_map(Caller(user), mapAccounts="- 0") is None


@pytest.mark.parametrize("text", ["- rolearn: [", "rolearn: x", "- x", "- {rolearn: x, groups: y}"])
def test_rows_that_cannot_be_read_map_nobody(text):
    parsed = aws_auth.parse({"mapRoles": text, "mapAccounts": "[1]"})
    assert (parsed.roles, parsed.accounts) == ((), ("1",))
    assert "mapRoles" in parsed.errors[0]


def test_a_token_names_its_caller():
    assert tokens.caller_of(token("DEVELOPER"), "demo", CALLERS.get) == KIM


@pytest.mark.parametrize(
    "bad",
    [
        token("DEVELOPER", cluster="other"),
        token("DEVELOPER", secret="x"),
        token("NOBODY"),
        "k8s-aws-v1.é",
        "",
    ],
    ids=["another cluster's", "wrong key", "unknown caller", "garbled", "empty"],
)
def test_a_bad_token_names_nobody(bad):
    assert tokens.caller_of(bad, "demo", CALLERS.get) is None


def test_a_token_expires(monkeypatch):
    monkeypatch.setattr(tokens, "LIFETIME", datetime.timedelta(seconds=-1))
    assert tokens.caller_of(token("DEVELOPER"), "demo", CALLERS.get) is None
