"""The kubeconfig, acting as the AWS provider does, and Kubernetes providers made from it."""

import json
from dataclasses import asdict
from typing import Any, NoReturn

import pulumi
import pulumi_kubernetes
from pulumi import Output, ResourceOptions
from pydantic.alias_generators import to_camel

from eks_components.components.core.lookups import Lookups
from eks_components.components.core.outputs import gated, refuse
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.render import kubeconfig
from eks_components.spec import KubeconfigSpec
from eks_components.spec.error import SpecError

_KEYS = {"accessKey": "AWS_ACCESS_KEY_ID", "secretKey": "AWS_SECRET_ACCESS_KEY", "token": "AWS_SESSION_TOKEN"}
_FILES = {"sharedConfigFiles": "AWS_CONFIG_FILE", "sharedCredentialsFiles": "AWS_SHARED_CREDENTIALS_FILE"}
_WEB_IDENTITY = {
    "roleArn": "AWS_ROLE_ARN",
    "webIdentityTokenFile": "AWS_WEB_IDENTITY_TOKEN_FILE",
    "sessionName": "AWS_ROLE_SESSION_NAME",
}
_SETTINGS = ("profile", "assumeRoles", "assumeRoleWithWebIdentity", *_KEYS, *_FILES)


def login(spec: KubeconfigSpec, lookups: Lookups) -> Output[kubeconfig.Login]:
    """It needs no cluster, so a login that the kubeconfig cannot carry is refused before there is one."""
    return _settings(spec, lookups).apply(lambda settings: _login(*settings))


def provider_login(spec: KubeconfigSpec, lookups: Lookups) -> Output[kubeconfig.Login]:
    """The AWS provider's own login. Where the AWS CLI cannot be given that, the kubeconfig's."""
    return _settings(spec, lookups).apply(lambda settings: _provider_login(*settings))


def of(ref: ClusterRef, lookups: Lookups) -> Output[str]:
    """The kubeconfig of any cluster. If the cluster is in this program, what uses it waits for access."""
    wiring = wiring_of(ref)
    if wiring.kubeconfig is not None:
        return wiring.kubeconfig
    return for_login(ref, wiring.login, login(wiring.login, lookups))


def reach(ref: ClusterRef, lookups: Lookups) -> Output[dict[str, Any]]:
    """What an action calls with: `kubeconfig` for the cluster, and `login` for AWS.

    If the AWS CLI cannot log in, it has only a `refusal`, for the action to give once it needs to call.
    """
    wiring = wiring_of(ref)

    def both(values: list[Any]) -> Any:
        name, endpoint, authority, proxy_url, settings = values
        try:
            who, in_aws = _login(*settings), _provider_login(*settings)
        except SpecError as error:
            return {"refusal": str(error)}
        config = kubeconfig.render(name, endpoint, authority, who, proxy_url)
        ways = {"kubeconfig": config, "login": asdict(in_aws)}
        return Output.secret(ways) if "AWS_SECRET_ACCESS_KEY" in {*who.env, *in_aws.env} else ways

    facts = (ref.name, ref.endpoint, ref.certificate_authority, wiring.login.proxy_url)
    return gated(Output.all(*facts, _settings(wiring.login, lookups)).apply(both), wiring.kubeconfig)


def for_login(ref: ClusterRef, spec: KubeconfigSpec, login: Output[kubeconfig.Login]) -> Output[str]:
    """Secret only if the provider has keys of its own, which the kubeconfig must then carry."""

    def render(values: list[Any]) -> Output[str]:
        name, endpoint, authority, who, proxy_url = values
        config = Output.from_input(kubeconfig.render(name, endpoint, authority, who, proxy_url))
        return Output.secret(config) if "AWS_SECRET_ACCESS_KEY" in who.env else config

    return Output.all(ref.name, ref.endpoint, ref.certificate_authority, login, spec.proxy_url).apply(render)


def _settings(spec: KubeconfigSpec, lookups: Lookups) -> Output[list[Any]]:
    provider = Output.unsecret(_provider_settings(lookups.provider))
    return Output.all(lookups.region, spec.profile, spec.role_arn, provider)


def _provider_login(
    region: str, profile: str | None, role_arn: str | None, provider: dict[str, Any]
) -> kubeconfig.Login:
    try:
        return _login(region, None, None, provider)
    except SpecError:
        return _login(region, profile, role_arn, provider)


def _provider_settings(provider: pulumi.ProviderResource | None) -> Output[dict[str, Any]]:
    if provider is None:
        return Output.from_input({name: pulumi.runtime.get_config(f"aws:{name}") for name in _SETTINGS})
    # The SDK's Provider class does not give its roles back, so ask the engine for its state.
    urn = provider.urn.future()  # As an Output it would keep a first preview from asking.
    answer = pulumi.runtime.invoke_output("pulumi:pulumi:getResource", {"urn": urn})
    return answer.apply(lambda resource: resource["state"])


def _listed(value: Any) -> list[Any]:
    return list(json.loads(value) if isinstance(value, str) else value or [])


def _login(
    region: str, profile: str | None, role_arn: str | None, provider: dict[str, Any]
) -> kubeconfig.Login:
    env = {variable: files[0] for key, variable in _FILES.items() if (files := _listed(provider.get(key)))}
    if profile:  # The user's profile is the whole of the identity, with any role that it assumes.
        return kubeconfig.Login(region, profile, role_arn, env)
    if web := _section(provider.get("assumeRoleWithWebIdentity")):
        if web.get("webIdentityToken"):
            _cannot_carry("a web identity token", "Give the provider a `webIdentityTokenFile`, or set")
        env |= {variable: web[key] for key, variable in _WEB_IDENTITY.items() if web.get(key)}
        env["AWS_ACCESS_KEY_ID"] = ""  # Keys in the environment would win.
    else:
        env |= {variable: provider[key] for key, variable in _KEYS.items() if provider.get(key)}
    roles = [_section(role) for role in _listed(provider.get("assumeRoles"))]
    if roles and not role_arn:
        if len(roles) > 1 or roles[0].get("externalId"):
            _cannot_carry("a chain of roles" if len(roles) > 1 else "an external id", "Set")
        role_arn = roles[0].get("roleArn")
    ignores_profile = web or "AWS_SECRET_ACCESS_KEY" in env
    return kubeconfig.Login(
        region, None if ignores_profile else provider.get("profile") or None, role_arn, env
    )


def _section(value: Any) -> dict[str, Any]:
    """A provider's state has its keys as a Python program wrote them."""
    fields = json.loads(value) if isinstance(value, str) else value or {}
    return {to_camel(key) if "_" in key else key: item for key, item in fields.items()}


def _cannot_carry(what: str, fix: str) -> NoReturn:
    refuse(
        "kubeconfig",
        f"the AWS provider logs in with {what}, which `aws eks get-token` cannot be given. "
        f"{fix} `kubeconfig.profile` to an AWS profile that logs in the same way.",
    )


def kubernetes_provider(
    name: str, ref: ClusterRef, config: Output[str], opts: ResourceOptions, **settings: Any
) -> pulumi_kubernetes.Provider:
    # Left out, these would follow the environment of whoever deploys.
    settings = {"enable_server_side_apply": True, "skip_update_unreachable": False, **settings}
    # The kubeconfig waits for these too, but through a barrier that outlives its cluster if an older release
    # made it. That cluster would then lose its access before its objects.
    opts = ResourceOptions.merge(opts, ResourceOptions(depends_on=list(wiring_of(ref).way_in)))
    # The endpoint differs for each cluster, even under one name, and for nothing else: so an edit
    # of the kubeconfig replaces no workload, and a new cluster gets them all.
    return pulumi_kubernetes.Provider(
        name, kubeconfig=config, context=ref.name, cluster_identifier=ref.endpoint, **settings, opts=opts
    )
