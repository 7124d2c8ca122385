"""Pod Identity associations."""

import secrets

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.records import Json, now
from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.eks.checks import in_use, invalid, not_found, role_for
from eks_components.sandbox.cloud.eks.model import Cluster, cluster_of, running_cluster
from eks_components.sandbox.cloud.iam import roles

ROUTES = Routes()
CHANGEABLE = ("roleArn", "disableSessionTags", "targetRoleArn", "policy")


def check_association(region: Region, fields: Json) -> None:
    role = role_for(region, fields["roleArn"], "pods.eks")
    if not fields.get("disableSessionTags") and not roles.trusts(region, role, "pods.eks", "sts:TagSession"):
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
        # Ours; the API does not show it. Only a pod that is made from now on gets the credentials.
        "OlderPods": {pod["metadata"]["uid"] for pod in cluster.kube.pods()},
        **fields,
    }
    return record


def _association(call: Call) -> Json:
    associations = cluster_of(call).associations
    if call["associationId"] not in associations:
        raise not_found(f"No association found for ID: {call['associationId']}")
    return associations[call["associationId"]]


@ROUTES.serves("eks")
def create_pod_identity_association(call: Call) -> Json:
    cluster = running_cluster(call)
    check_association(call.region, call.params)
    check_unclaimed(cluster, call["namespace"], call["serviceAccount"])
    return {"association": associate(cluster, call.pick("namespace", "serviceAccount", "tags", *CHANGEABLE))}


@ROUTES.serves("eks")
def describe_pod_identity_association(call: Call) -> Json:
    return {"association": _association(call)}


@ROUTES.serves("eks")
def update_pod_identity_association(call: Call) -> Json:
    record = _association(call)
    check_association(call.region, record | call.pick(*CHANGEABLE))
    record |= {key: None if value == "" else value for key, value in call.pick(*CHANGEABLE).items()}
    return {"association": record}


@ROUTES.serves("eks")
def delete_pod_identity_association(call: Call) -> Json:
    return {"association": cluster_of(call).associations.pop(_association(call)["associationId"])}


@ROUTES.serves("eks")
def list_pod_identity_associations(call: Call) -> Json:
    wanted = call.pick("namespace", "serviceAccount").items()
    records = cluster_of(call).associations.values()
    return {"associations": [item for item in records if all(item[key] == value for key, value in wanted)]}
