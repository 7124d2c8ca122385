"""Tags on any EKS resource."""

from collections.abc import Iterator

from eks_components.sandbox.cloud.base.calls import Call, Routes
from eks_components.sandbox.cloud.base.errors import AwsError
from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.eks.model import CLUSTERS, Cluster

ROUTES = Routes()


def _records(cluster: Cluster) -> Iterator[tuple[str, Json]]:
    yield "arn", cluster.record
    yield from (("nodegroupArn", item.record) for item in cluster.node_groups.values())
    yield from (("fargateProfileArn", item.record) for item in cluster.profiles.values())
    yield from (("addonArn", item.record) for item in cluster.addons.values())
    yield from (("arn", item.record) for item in cluster.capabilities.values())
    yield from (("accessEntryArn", item.record) for item in cluster.entries.values())
    yield from (("associationArn", record) for record in cluster.associations.values())
    yield from (("identityProviderConfigArn", record) for record in cluster.identity_providers.values())


def _tagged(call: Call) -> Json:
    for cluster in CLUSTERS.of(call.region).values():
        for key, record in _records(cluster):
            if record[key] == call["resourceArn"]:
                return record
    raise AwsError("NotFoundException", f"No resource found for ARN: {call['resourceArn']}")


@ROUTES.serves("eks")
def tag_resource(call: Call) -> Json:
    record = _tagged(call)
    tags = record["tags"] | call["tags"]
    if len(tags) > 50 or any(key.lower().startswith("aws:") for key in tags):
        raise AwsError(
            "BadRequestException", "A resource takes at most 50 tags, and none that starts with aws:"
        )
    record["tags"] = tags
    return {}


@ROUTES.serves("eks")
def untag_resource(call: Call) -> Json:
    record = _tagged(call)
    record["tags"] = {key: value for key, value in record["tags"].items() if key not in call["tagKeys"]}
    return {}


@ROUTES.serves("eks")
def list_tags_for_resource(call: Call) -> Json:
    return {"tags": _tagged(call)["tags"]}
