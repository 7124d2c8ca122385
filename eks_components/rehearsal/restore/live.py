"""What to ask for, so that a rebuilt resource is as it last was and not as a new one would be."""

import json
from base64 import b64encode
from typing import Any

from eks_components.facts import tokens
from eks_components.sandbox.providers.restored import put
from eks_components.sandbox.providers.values import Path, Properties, lookup

NAME_OF_PREFIX = {"bucketPrefix": "bucket", "namePrefix": "name", "nodeGroupNamePrefix": "nodeGroupName"}

# Where the outputs know better than the inputs: AWS chose the value, or something else has moved it.
_LIVE: dict[str, list[Path]] = {
    tokens.ADDON: [("addonVersion",)],
    tokens.AUTO_SCALING_GROUP: [("desiredCapacity",)],
    tokens.CLUSTER: [("version",), ("kubernetesNetworkConfig", "serviceIpv4Cidr")],
    tokens.NODE_GROUP: [("scalingConfig", "desiredSize"), ("version",), ("releaseVersion",)],
    tokens.SUBNET: [("availabilityZone",)],
}
# The call that makes each kind of thing that a spec or a program may name by its id.
_MADE_BY = {
    tokens.CLUSTER: "CreateCluster",
    tokens.INGRESS_RULE: "AuthorizeSecurityGroupIngress",
    tokens.KMS_KEY: "CreateKey",
    tokens.LAUNCH_TEMPLATE: "CreateLaunchTemplate",
    tokens.SECURITY_GROUP: "CreateSecurityGroup",
    tokens.SUBNET: "CreateSubnet",
    tokens.VPC: "CreateVpc",
    "aws:ec2/eip:Eip": "AllocateAddress",
    "aws:ec2/routeTable:RouteTable": "CreateRouteTable",
    "aws:vpc/securityGroupEgressRule:SecurityGroupEgressRule": "AuthorizeSecurityGroupEgress",
}


def named(inputs: Properties, outputs: Properties) -> Properties:
    """With the name that its prefix led to, and without the providers' own notes."""
    inputs = _public(inputs)
    for prefix, name in NAME_OF_PREFIX.items():
        if inputs.get(prefix) and outputs.get(name):
            inputs = put(inputs, (prefix,), None) | {name: outputs[name]}
    return dict(inputs)


def as_it_was(type_: str, inputs: Properties, outputs: Properties) -> Properties:
    paths = _LIVE.get(type_, [])
    if outputs.get("amiType") == "CUSTOM":  # Its image decides its version.
        paths = paths[:1]
    for path in paths:
        if (value := lookup(outputs, *path)) not in (None, ""):
            inputs = put(inputs, path, value)
    return inputs


def wished_ids(type_: str, id_: str, outputs: Properties) -> tuple[str, dict[str, str]]:
    """The action that makes it, and its ids by their kind."""
    if type_ == tokens.KMS_KEY:
        return _MADE_BY[type_], {"key": id_}
    if type_ == tokens.CLUSTER:
        id_ = str(lookup(outputs, "vpcConfig", "clusterSecurityGroupId") or "")
    return _MADE_BY.get(type_, ""), {id_.partition("-")[0]: id_}


def joining(cluster: Properties) -> str:
    """User data for a node whose own is encrypted."""
    network = cluster["kubernetesNetworkConfig"]
    spec = {
        "name": cluster["name"],
        "apiServerEndpoint": cluster["endpoint"],
        "certificateAuthority": cluster["certificateAuthority"]["data"],
        "cidr": network.get("serviceIpv4Cidr") or network["serviceIpv6Cidr"],
    }
    config = {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": {"cluster": spec}}
    return b64encode(json.dumps(config).encode()).decode()


def _public(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public(item) for key, item in value.items() if not key.startswith("__")}
    return list(map(_public, value)) if isinstance(value, list) else value
