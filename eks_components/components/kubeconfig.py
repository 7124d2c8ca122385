"""The kubeconfig, acting as the AWS provider does, and Kubernetes providers made from it."""

import json
from typing import TYPE_CHECKING, Any

import pulumi
from pulumi import Output, ResourceOptions

from eks_components.components.lookups import Lookups
from eks_components.components.ref import ClusterRef
from eks_components.render import kubeconfig
from eks_components.spec import KubeconfigSpec

if TYPE_CHECKING:
    import pulumi_kubernetes

_KEYS = {"accessKey": "AWS_ACCESS_KEY_ID", "secretKey": "AWS_SECRET_ACCESS_KEY", "token": "AWS_SESSION_TOKEN"}
_FILES = {"sharedConfigFiles": "AWS_CONFIG_FILE", "sharedCredentialsFiles": "AWS_SHARED_CREDENTIALS_FILE"}
_SETTINGS = ("profile", "assumeRoles", *_KEYS, *_FILES)


def build(ref: ClusterRef, spec: KubeconfigSpec, lookups: Lookups) -> Output[str]:
    """Secret only if the provider has keys of its own, which the kubeconfig must then carry."""

    def render(values: list[Any]) -> Output[str]:
        name, endpoint, authority, region, role_arn, provider = values
        login = _login(region, spec.profile, role_arn, provider)
        config = Output.from_input(kubeconfig.render(name, endpoint, authority, login, spec.proxy_url))
        return Output.secret(config) if "AWS_SECRET_ACCESS_KEY" in login.env else config

    provider = Output.unsecret(_provider_settings(lookups.provider))
    facts = (ref.name, ref.endpoint, ref.certificate_authority)
    return Output.all(*facts, lookups.region, spec.role_arn, provider).apply(render)


def _provider_settings(provider: pulumi.ProviderResource | None) -> Output[dict[str, Any]]:
    if provider is None:
        return Output.from_input(
            {name: pulumi.runtime.config.get_config(f"aws:{name}") for name in _SETTINGS}
        )
    # The SDK's Provider class does not give its roles back, so ask the engine for its state.
    answer = pulumi.runtime.invoke_output("pulumi:pulumi:getResource", {"urn": provider.urn})
    return answer.apply(lambda resource: resource["state"])


def _listed(value: Any) -> list[Any]:
    return list(json.loads(value) if isinstance(value, str) else value or [])


def _login(
    region: str, profile: str | None, role_arn: str | None, provider: dict[str, Any]
) -> kubeconfig.Login:
    env = {variable: files[0] for key, variable in _FILES.items() if (files := _listed(provider.get(key)))}
    if profile:  # The user's profile is the whole of the identity, with any role that it assumes.
        return kubeconfig.Login(region, profile, role_arn, env)
    env |= {variable: provider[key] for key, variable in _KEYS.items() if provider.get(key)}
    roles = _listed(provider.get("assumeRoles"))
    if roles and not role_arn:
        role_arn = roles[-1].get("roleArn") or roles[-1].get("role_arn")
        if len(roles) > 1 or {"externalId", "external_id"} & {k for k, v in roles[-1].items() if v}:
            pulumi.log.warn(
                f"`aws eks get-token` cannot chain roles or give an external id, so may not get {role_arn} "
                "as the AWS provider does. Set `kubeconfig.profile` to a profile that does."
            )
    has_keys = "AWS_SECRET_ACCESS_KEY" in env
    return kubeconfig.Login(region, None if has_keys else provider.get("profile") or None, role_arn, env)


def kubernetes_provider(
    name: str, ref: ClusterRef, config: Output[str], opts: ResourceOptions, **settings: Any
) -> "pulumi_kubernetes.Provider":
    import pulumi_kubernetes  # Only a program that needs it pays for the import.

    # The endpoint differs for each cluster, even under one name, and for nothing else: so an edit
    # of the kubeconfig replaces no workload, and a new cluster gets them all.
    return pulumi_kubernetes.Provider(
        name, kubeconfig=config, cluster_identifier=ref.endpoint, **settings, opts=opts
    )
