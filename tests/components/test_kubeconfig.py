"""Logins that a kubeconfig carries or refuses, our providers' settings, and what waits for access."""

import json

import pulumi
import pulumi_aws as aws
import pytest

from eks_components import Addon, Cluster, ClusterSpec, ControlPlaneSpec, InputError, Platform
from eks_components.testing import plan
from tests.components.support import DEPLOYER, acting_as, planned, spec
from tests.support.specs import role

WEB = {"role_arn": role("ci"), "web_identity_token_file": "/var/run/token"}
SSO = "AWSReservedSSO_Ops_0123456789abcdef"
LOGIN = {"sso": {"issuer_url": "https://sso.example", "client_id": "k8s"}}


def login(provider=None, config=None, preview=False, **settings):
    def program():
        opts = provider and pulumi.ResourceOptions(provider=aws.Provider("p", region="eu-west-1", **provider))
        pulumi.export("text", Platform("p", ClusterSpec(**spec(**settings)), opts=opts).kubeconfig)

    text = plan(program, config=config or {}, preview=preview).outputs["text"]
    return json.loads(text)["users"][0]["user"]["exec"]


@pytest.mark.parametrize(
    "options",
    [
        {"provider": {"assume_role_with_web_identity": WEB, "profile": "other"}},
        {
            "config": {
                "aws:assumeRoleWithWebIdentity": json.dumps(
                    {"roleArn": role("ci"), "webIdentityTokenFile": "/var/run/token"}
                )
            }
        },
    ],
)
def test_a_web_identity_is_carried(options):
    command = login(**options)
    assert "--profile" not in command["args"]
    assert {variable["name"]: variable["value"] for variable in command["env"]} == {
        "AWS_ACCESS_KEY_ID": "",
        "AWS_ROLE_ARN": role("ci"),
        "AWS_WEB_IDENTITY_TOKEN_FILE": "/var/run/token",
    }


@pytest.mark.parametrize(
    "provider",
    [
        {"assume_roles": [{"role_arn": role("a")}, {"role_arn": role("b")}]},
        {"assume_roles": [{"role_arn": role("a"), "external_id": "ours"}]},
        {"assume_role_with_web_identity": {"role_arn": role("a"), "web_identity_token": "dummy"}},
    ],
)
def test_a_login_that_cannot_be_carried_is_refused_in_a_first_preview_until_a_profile_does_it(provider):
    with pytest.raises(InputError, match=r"cannot be given.*`kubeconfig.profile`"):
        login(provider, preview=True)
    assert login(provider, kubeconfig={"profile": "deploy"})["args"][-2:] == ["--profile", "deploy"]


def test_the_environment_does_not_choose_the_settings_of_our_providers(monkeypatch):
    monkeypatch.setenv("PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY", "false")
    monkeypatch.setenv("PULUMI_K8S_SKIP_UPDATE_UNREACHABLE", "true")
    p = plan(lambda: Platform("p", ClusterSpec(**spec(auth_mode="CONFIG_MAP"))).kubernetes_provider())
    for provider in p.select("pulumi:providers:kubernetes"):
        assert str(provider.inputs["enableServerSideApply"]).lower() == "true"
        assert provider.inputs["context"] == json.loads(provider.inputs["kubeconfig"])["current-context"]
    assert str(p.one("pulumi:providers:kubernetes", "p").inputs["skipUpdateUnreachable"]).lower() == "false"


def test_the_wait_for_access_is_between_the_policy_and_the_provider():
    p = planned(auth_mode="API_AND_CONFIG_MAP")
    p.assert_before(p.one("AccessPolicyAssociation"), p.one("AccessWait"))
    p.assert_before(p.one("AccessWait"), p.one("pulumi:providers:kubernetes"))


@pytest.mark.parametrize(
    ("caller", "expects"), [("deployer", "admin"), ("viewer", "entry"), ("visitor", "nothing")]
)
def test_the_wait_expects_only_what_the_spec_gives_the_caller(caller, expects):
    entries = {"viewer": {"principal": role("viewer"), "policies": ["View"]}}
    p = planned(acting_as(caller), admins=[DEPLOYER], access_entries=entries)
    assert p.one("AccessWait").inputs["expects"] == expects


def test_an_sso_role_gets_its_path_or_is_refused():
    p = planned(admins=[DEPLOYER, role(SSO)])
    assert p.one("eks.AccessEntry", principalArn=role(f"aws-reserved/sso.amazonaws.com/{SSO}"))
    with pytest.raises(InputError, match=r"lacks its path.* in the account 111122223333"):
        planned(admins=[DEPLOYER, f"arn:aws:iam::111122223333:role/{SSO}"])


def test_two_entries_that_would_be_one_resource_are_refused():
    def program():
        first, second = (pulumi.Output.from_input(role(name)) for name in "ab")
        Platform("p", ClusterSpec(**spec(admins=[first], access_entries={"admin-1": {"principal": second}})))

    with pytest.raises(InputError, match="would both be the resource admin-1"):
        plan(program)


def test_a_login_provider_is_never_attached_while_compute_or_add_ons_are_made():
    p = planned(oidc_login=LOGIN, node_groups={"a": {}})
    p.assert_before([p.one("eks.NodeGroup"), *p.select("eks.Addon")], p.one("IdentityProviderConfig"))

    by_hand = plan(
        lambda: Addon("cni", Cluster("c", ControlPlaneSpec(**spec(oidc_login=LOGIN))).ref, "vpc-cni")
    )
    by_hand.assert_before(by_hand.one("IdentityProviderConfig"), by_hand.one("eks.Addon"))
