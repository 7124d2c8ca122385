"""Stand-ins for what AWS would say, under `pulumi.runtime.set_mocks`.

A user's `Mocks` seldom answers a lookup, or gives a resource more than its inputs. Whatever it does give is
kept. Nothing here has any effect under the engine, or in `eks_components.testing`.
"""

from collections.abc import Callable, Mapping
from functools import partial
from string import ascii_lowercase
from types import SimpleNamespace
from typing import Any, TypeVar

import pulumi
import pulumi_aws as aws
from pulumi import CustomResource, Output

from eks_components.facts.regions import DEFAULT_REGION, partition_of
from eks_components.internals import replace_output, under_mocks

R = TypeVar("R", bound=CustomResource)
Fields = Mapping[str, Any]

_ACCOUNT = "123456789012"


def in_use() -> bool:
    return under_mocks()


def _region() -> str:
    return pulumi.Config("aws").get("region") or DEFAULT_REGION


def _arn(service: str, resource: str) -> str:
    region = "" if service == "iam" else _region()
    return f"arn:{partition_of(_region())}:{service}:{region}:{_ACCOUNT}:{resource}"


def _zones(args: Fields) -> Fields:
    named = [each["values"] for each in args.get("filters", ()) if each["name"] == "zone-name"]
    names = named[0] if named else [_region() + letter for letter in "abcdef"]
    return {"names": names, "zone_ids": [f"mock-az{number}" for number, _ in enumerate(names, 1)]}


def _cluster(name: str) -> Fields:
    types = aws.eks.outputs
    issuer = types.ClusterIdentityOidc(issuer=f"https://oidc.eks.invalid/id/{name}")
    return {
        "arn": _arn("eks", f"cluster/{name}"),
        "endpoint": f"https://{name}.eks.invalid",
        "certificate_authority": types.ClusterCertificateAuthority(data="bW9jaw=="),
        "identities": [types.ClusterIdentity(oidcs=[issuer])],
        "kubernetes_network_config": types.ClusterKubernetesNetworkConfig(
            service_ipv4_cidr="172.20.0.0/16", service_ipv6_cidr="fd00::/108"
        ),
        "vpc_config": types.ClusterVpcConfig(subnet_ids=[], cluster_security_group_id="sg-0123456789abcdef0"),
    }


def _node_group(name: str) -> Fields:
    types = aws.eks.outputs
    group = types.NodeGroupResourceAutoscalingGroup(name=f"eks-{name}")
    return {"node_group_name": name, "resources": [types.NodeGroupResource(autoscaling_groups=[group])]}


# By the class of a lookup's result. Each takes the lookup's arguments.
_ANSWERS: Mapping[str, Callable[[Fields], Fields]] = {
    "GetRegionResult": lambda _: {"region": _region()},
    "GetPartitionResult": lambda _: {"partition": partition_of(_region())},
    "GetCallerIdentityResult": lambda _: {"account_id": _ACCOUNT, "arn": _arn("iam", "role/deployer")},
    "GetSessionContextResult": lambda args: {"issuer_arn": args["arn"]},
    "GetAvailabilityZonesResult": _zones,
    "GetAddonVersionResult": lambda _: {"version": "v1.0.0-eksbuild.1"},
    "GetParameterResult": lambda _: {"value": "ami-0123456789abcdef0"},
    "GetVpcResult": lambda _: {"cidr_block": "198.18.0.0/16"},
    "GetRouteTableResult": lambda _: {
        "routes": [SimpleNamespace(cidr_block="0.0.0.0/0", nat_gateway_id="nat-0123456789abcdef0")]
    },
    "GetNatGatewayResult": lambda _: {"public_ip": "192.0.2.1"},
}

# By the class of a resource. Each takes the logical name.
_OUTPUTS: Mapping[str, Callable[[str], Fields]] = {
    "Cluster": _cluster,
    "ConfigMap": lambda _: {"metadata": {"name": "aws-auth"}},
    "Eip": lambda _: {"public_ip": "192.0.2.1"},
    "FargateProfile": lambda name: {"fargate_profile_name": name},
    "Group": lambda name: {"name": name},
    "InstanceProfile": lambda name: {"name": name, "arn": _arn("iam", f"instance-profile/{name}")},
    "Key": lambda name: {"arn": _arn("kms", f"key/{name}")},
    "LaunchTemplate": lambda _: {"latest_version": 1},
    "NodeGroup": _node_group,
    "OpenIdConnectProvider": lambda name: {"arn": _arn("iam", f"oidc-provider/oidc.eks.invalid/id/{name}")},
    "Queue": lambda name: {"name": name, "arn": _arn("sqs", name)},
    "Role": lambda name: {"name": name, "arn": _arn("iam", f"role/{name}")},
    "Vpc": lambda _: {"ipv6_cidr_block": "2001:db8::/56"},
}


def answered(answer: Output[Any], args: Fields) -> Output[Any]:
    """`answer`, with the fields that the library reads."""

    def fill(result: Any) -> Any:
        fields = _ANSWERS.get(type(result).__name__.removeprefix("Awaitable"))
        return _filled(fields(args), result) if fields else result

    return answer.apply(fill) if in_use() else answer


def subnets(answers: list[Any]) -> list[Any]:
    """Each in a zone of its own."""
    if in_use():
        for index, answer in enumerate(answers):
            zone = _region() + ascii_lowercase[index % len(ascii_lowercase)]
            _filled({"availability_zone": zone, "availability_zone_id": f"mock-az{index + 1}"}, answer)
    return answers


def complete(resource: R) -> R:
    """`resource`, with the outputs that the library reads."""
    if in_use():
        for name, stand_in in _OUTPUTS[type(resource).__name__](resource.pulumi_resource_name).items():
            replace_output(resource, name, getattr(resource, name).apply(partial(_filled, stand_in)))
    return resource


def _filled(stand_in: Any, given: Any) -> Any:
    if given is None:
        return stand_in
    if isinstance(stand_in, dict):
        for name, value in dict.items(stand_in):
            if getattr(given, name) is None:
                pulumi.set(given, name, value)
    return given
