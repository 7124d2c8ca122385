"""External OIDC providers. They are recorded, but nobody signs in through them."""

import uuid

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.eks.checks import invalid, invalid_request, not_found
from eks_components.sandbox.cloud.eks.model import Cluster, cluster_of, idle_cluster

ROUTES = Routes()


@ROUTES.serves("eks")
def associate_identity_provider_config(call: Call) -> Json:
    cluster, oidc = idle_cluster(call), call["oidc"]
    name = oidc["identityProviderConfigName"]
    if not oidc["issuerUrl"].startswith("https://"):
        raise invalid("The issuer URL must begin with https://")
    if any(oidc.get(key, "").startswith("system:") for key in ("usernamePrefix", "groupsPrefix")):
        raise invalid("A prefix cannot start with system:")
    if cluster.identity_providers:
        raise invalid_request("A cluster can have only one OIDC identity provider")
    cluster.identity_providers[name] = oidc | {
        "identityProviderConfigArn": cluster.child_arn(
            "identityproviderconfig", "oidc", name, str(uuid.uuid4())
        ),
        "clusterName": cluster.name,
        "status": "ACTIVE",
        "tags": call.get("tags", {}),
    }
    return cluster.updates.start("AssociateIdentityProviderConfig") | call.pick("tags")


def _provider_name(call: Call, cluster: Cluster) -> str:
    name: str = call["identityProviderConfig"]["name"]
    if name not in cluster.identity_providers:
        raise not_found(f"No identity provider config found for name: {name}")
    return name


@ROUTES.serves("eks")
def describe_identity_provider_config(call: Call) -> Json:
    cluster = cluster_of(call)
    if any("IdentityProvider" in update["type"] for update in list(cluster.updates.by_id.values())[-1:]):
        cluster.updates.finish()  # The provider watches the config, not the update.
    return {"identityProviderConfig": {"oidc": cluster.identity_providers[_provider_name(call, cluster)]}}


@ROUTES.serves("eks")
def disassociate_identity_provider_config(call: Call) -> Json:
    cluster = idle_cluster(call)
    del cluster.identity_providers[_provider_name(call, cluster)]
    return cluster.updates.start("DisassociateIdentityProviderConfig")


@ROUTES.serves("eks")
def list_identity_provider_configs(call: Call) -> Json:
    return {
        "identityProviderConfigs": [{"type": "oidc", "name": n} for n in cluster_of(call).identity_providers]
    }
