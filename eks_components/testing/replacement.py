"""Which changes of its inputs update a resource, and which replace it.

The providers decide this, and a plan has none. For a type that is not listed, any change but one of tags is
taken to replace it. tests/diff compares these tables with what the real AWS provider does.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from eks_components.facts import tokens
from eks_components.testing.records import Resource, dotted

_NAMED = "name namePrefix"
_PEERS = "?cidrIpv4 ?cidrIpv6 ?prefixListId ?referencedSecurityGroupId"
# An input that starts with `?` replaces only by coming or going.
_AWS = {
    "autoscaling.Group": f"{_NAMED} initialLifecycleHooks",
    "autoscaling.Tag": "autoscalingGroupName tag.key",
    "cloudwatch.EventRule": f"{_NAMED} eventBusName",
    "cloudwatch.EventTarget": "rule targetId eventBusName",
    "cloudwatch.LogGroup": f"{_NAMED} logGroupClass",
    "ec2.LaunchTemplate": _NAMED,
    "ec2.Route": "routeTableId destinationCidrBlock destinationIpv6CidrBlock destinationPrefixListId",
    "ec2.RouteTable": "vpcId",
    "ec2.RouteTableAssociation": "subnetId gatewayId",
    "ec2.SecurityGroup": f"{_NAMED} description vpcId",
    "ec2.Subnet": "vpcId cidrBlock ipv6CidrBlock ipv6Native availabilityZone availabilityZoneId outpostArn",
    "ec2.Tag": "resourceId key",
    "ec2.Vpc": "cidrBlock instanceTenancy ipv4IpamPoolId ipv4NetmaskLength",
    "ec2.VpcEndpoint": "vpcId serviceName serviceRegion vpcEndpointType",
    "eks.AccessEntry": "clusterName principalArn type",
    "eks.Addon": "clusterName addonName namespaceConfig",
    "eks.Capability": "clusterName capabilityName type configuration.argoCd.namespace "
    "configuration.argoCd.awsIdc",
    "eks.Cluster": "name roleArn bootstrapSelfManagedAddons outpostConfig kubernetesNetworkConfig.ipFamily "
    "kubernetesNetworkConfig.serviceIpv4Cidr accessConfig.bootstrapClusterCreatorAdminPermissions",
    "eks.NodeGroup": "clusterName nodeGroupName nodeGroupNamePrefix nodeRoleArn subnetIds amiType "
    "capacityType instanceTypes diskSize remoteAccess launchTemplate.id launchTemplate.name",
    "eks.PodIdentityAssociation": "clusterName namespace serviceAccount",
    "iam.InstanceProfile": f"{_NAMED} path",
    "iam.OpenIdConnectProvider": "url",
    "iam.Policy": f"{_NAMED} path description",
    "iam.Role": f"{_NAMED} path",
    "iam.RolePolicy": f"{_NAMED} role",
    "kms.Alias": _NAMED,
    "kms.Key": "customKeyStoreId customerMasterKeySpec keyUsage multiRegion xksKeyId",
    "sqs.Queue": f"{_NAMED} fifoQueue",
    "sqs.QueuePolicy": "queueUrl",
    "vpc.SecurityGroupEgressRule": f"securityGroupId {_PEERS}",
    "vpc.SecurityGroupIngressRule": f"securityGroupId {_PEERS}",
}
# Besides its name and namespace. The library's providers update a ConfigMap in place only for aws-auth.
_KUBERNETES = {
    "ClusterRoleBinding": "roleRef",
    "ConfigMap": "data binaryData",
    "IngressClass": "spec.controller",
    "Release": "name namespace",
    "RoleBinding": "roleRef",
    "Secret": "type data stringData",
    "StorageClass": "parameters provisioner reclaimPolicy volumeBindingMode",
}
_UNORDERED = re.compile(
    r".*([sS]ubnetIds|[sS]ecurityGroupIds|[cC]idrs|Groups|LogTypes|Identifiers|TableIds)|namespaces|selectors|taints"
)
_STEP = re.compile(r'\["(.*?)"\]|([^.\[]+)')


def changed(old: Mapping[str, Any], new: Mapping[str, Any]) -> tuple[str, ...]:
    """The top-level inputs that differ."""
    return tuple(key for key in sorted({*old, *new}) if differs(old, new, key))


def differs(old: Mapping[str, Any], new: Mapping[str, Any], path: str) -> bool:
    steps = _steps(path.removeprefix("?"))
    before, after = (_normal(steps[-1], _at(inputs, steps)) for inputs in (old, new))
    return (before is None) != (after is None) if path.startswith("?") else bool(before != after)


def replacing(old: Resource, new: Resource, provider: Resource | None) -> tuple[str, ...]:
    """The inputs whose change replaces it."""
    if new.type == tokens.KUBERNETES_PROVIDER:
        return ("kubeconfig",) if _servers(old) != _servers(new) else ()
    paths = (*forcing(new, {*old.inputs, *new.inputs}, provider), *new.replace_on_changes)
    if "*" in paths:
        return changed(old.inputs, new.inputs)
    return tuple(path.removeprefix("?") for path in paths if differs(old.inputs, new.inputs, path))


def forcing(resource: Resource, inputs: Iterable[str], provider: Resource | None) -> list[str]:
    """The inputs that its provider cannot change in place."""
    package, _, kind = dotted(resource.type).partition(".")
    if package == "kubernetes":
        kind = kind.rpartition(".")[2]
        is_mutable = kind == "ConfigMap" and provider and provider.inputs.get("enableConfigMapMutable")
        return [
            "metadata.name",
            "metadata.namespace",
            *("" if is_mutable else _KUBERNETES.get(kind, "")).split(),
        ]
    if package == "aws" and kind in _AWS:
        return ["region", *_AWS[kind].split()]
    return sorted(key for key in inputs if key != "tags")


def with_ignored(old: Mapping[str, Any], new: Mapping[str, Any], paths: Iterable[str]) -> dict[str, Any]:
    """The new inputs, with the old value at each path of `ignore_changes`."""
    inputs = dict(new)
    for path in paths:
        head, _, rest = path.partition(".")
        steps = [head, rest] if rest and head in ("tags", "labels") else _steps(path)  # Their keys have dots.
        inputs = _with(inputs, steps, _at(old, steps))
    return inputs


def _steps(path: str) -> list[str]:
    return [quoted or plain for quoted, plain in _STEP.findall(path)]


def _at(value: Any, steps: list[str]) -> Any:
    for step in steps:
        value = value.get(step) if isinstance(value, Mapping) else None
    return value


def _with(value: Any, steps: list[str], leaf: Any) -> Any:
    if not steps:
        return leaf
    if not isinstance(value, Mapping):
        return value
    entries = {**value, steps[0]: _with(value.get(steps[0]), steps[1:], leaf)}
    return {key: item for key, item in entries.items() if item is not None}


def _normal(key: str, value: Any) -> Any:
    """An empty list or mapping is as good as none, and a set has no order."""
    if isinstance(value, Mapping):
        entries = {name: _normal(name, item) for name, item in value.items()}
        return {name: item for name, item in entries.items() if item is not None} or None
    if isinstance(value, list):
        items = [_normal("", item) for item in value]
        return (sorted(items, key=json.dumps) if _UNORDERED.fullmatch(key) else items) or None
    return value


def _servers(provider: Resource) -> list[str]:
    return re.findall(r'"server": *"([^"]*)"', str(provider.inputs.get("kubeconfig")))
