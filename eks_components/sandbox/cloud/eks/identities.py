"""Pod Identity associations, and external OIDC providers."""

import secrets
import uuid

from .. import iam
from ..calls import Call, Json, now, serves
from ..state import Region
from .cluster_updates import idle_cluster
from .model import Cluster, cluster_of, in_use, invalid, invalid_request, not_found, role_for, running_cluster

CHANGEABLE = ("roleArn", "disableSessionTags", "targetRoleArn", "policy")


def check_association(region: Region, fields: Json) -> None:
    role = role_for(region, fields["roleArn"], "pods.eks")
    if not fields.get("disableSessionTags") and not iam.trusts(region, role, "pods.eks", "sts:TagSession"):
        raise invalid(f"Trust policy of the role provided is invalid: {role.arn} must allow sts:TagSession")
    if fields.get("policy") and not fields.get("disableSessionTags"):
        raise invalid("A session policy needs disableSessionTags")


def check_unclaimed(cluster: Cluster, namespace: str, account: str, owner: str | None = None) -> None:
    for id_, other in cluster.associations.items():
        if (other["namespace"], other["serviceAccount"]) == (namespace, account) and (
            owner is None or other.get("ownerArn") != owner
        ):
            raise in_use(f"Association already exists: {id_}")


def associate(cluster: Cluster, fields: Json) -> Json:
    id_, region = f"a-{secrets.token_hex(9)[:17]}", cluster.region
    place = (region.name, region.account, cluster.name, fields["namespace"], fields["serviceAccount"])
    record = cluster.associations[id_] = {
        "clusterName": cluster.name,
        "associationId": id_,
        "associationArn": cluster.child_arn("podidentityassociation", id_),
        "externalId": "/".join(place),
        "createdAt": now(),
        "modifiedAt": now(),
        "disableSessionTags": False,
        "tags": {},
        **fields,
    }
    return record


def _association(call: Call) -> Json:
    associations = cluster_of(call).associations
    if call["associationId"] not in associations:
        raise not_found(f"No association found for ID: {call['associationId']}")
    return associations[call["associationId"]]


@serves("eks")
def create_pod_identity_association(call: Call) -> Json:
    cluster = running_cluster(call)
    check_association(call.region, call.params)
    check_unclaimed(cluster, call["namespace"], call["serviceAccount"])
    return {"association": associate(cluster, call.pick("namespace", "serviceAccount", "tags", *CHANGEABLE))}


@serves("eks")
def describe_pod_identity_association(call: Call) -> Json:
    return {"association": _association(call)}


@serves("eks")
def update_pod_identity_association(call: Call) -> Json:
    record = _association(call)
    check_association(call.region, record | call.pick(*CHANGEABLE))
    record |= {key: None if value == "" else value for key, value in call.pick(*CHANGEABLE).items()}
    return {"association": record}


@serves("eks")
def delete_pod_identity_association(call: Call) -> Json:
    return {"association": cluster_of(call).associations.pop(_association(call)["associationId"])}


@serves("eks")
def list_pod_identity_associations(call: Call) -> Json:
    wanted = call.pick("namespace", "serviceAccount").items()
    records = cluster_of(call).associations.values()
    return {"associations": [item for item in records if all(item[key] == value for key, value in wanted)]}


@serves("eks")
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


@serves("eks")
def describe_identity_provider_config(call: Call) -> Json:
    cluster = cluster_of(call)
    if any("IdentityProvider" in update["type"] for update in list(cluster.updates.by_id.values())[-1:]):
        cluster.updates.finish()  # The provider watches the config, not the update.
    return {"identityProviderConfig": {"oidc": cluster.identity_providers[_provider_name(call, cluster)]}}


@serves("eks")
def disassociate_identity_provider_config(call: Call) -> Json:
    cluster = idle_cluster(call)
    del cluster.identity_providers[_provider_name(call, cluster)]
    return cluster.updates.start("DisassociateIdentityProviderConfig")


@serves("eks")
def list_identity_provider_configs(call: Call) -> Json:
    return {
        "identityProviderConfigs": [{"type": "oidc", "name": n} for n in cluster_of(call).identity_providers]
    }
