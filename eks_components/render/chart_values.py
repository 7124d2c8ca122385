"""The values that the library gives the charts it knows, and where Helm finds a chart."""

from collections.abc import Mapping, Sequence
from typing import Any

Values = dict[str, Any]

# Deleting a CRD would delete every NodePool, and so every node.
KEEP_CRDS: Values = {"additionalAnnotations": {"helm.sh/resource-policy": "keep"}}
# Fargate sizes a pod by what it asks for, and its smallest is too small.
KARPENTER_ON_FARGATE: Values = {"controller": {"resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}}
ROLE_ANNOTATION = "eks-components/role"


def source(chart: str, repository: str | None) -> dict[str, Any]:
    """The arguments of a release that say where its chart is."""
    if repository is None:
        return {"chart": chart}
    if repository.startswith("oci://"):
        return {"chart": f"{repository.rstrip('/')}/{chart}"}
    return {"chart": chart, "repository_opts": {"repo": repository}}


def account(path: Sequence[str], name: str, annotations: Mapping[str, Any]) -> Values:
    values: Values = {"name": name, **({"annotations": dict(annotations)} if annotations else {})}
    for key in reversed(path):
        values = {key: values}
    return values


def restart_with(role_arn: Any) -> Values:
    """A pod keeps the role that it started with, even once that is deleted."""
    return {"podAnnotations": {ROLE_ANNOTATION: role_arn}}


def load_balancer_controller(
    cluster: Any, region: Any, vpc_id: Any, tags: Mapping[str, Any], *, pods_in_vpc: bool, isolated: bool
) -> Values:
    values: Values = {
        "clusterName": cluster,
        "region": region,  # Its pods cannot reach the instance metadata, where it would look for these two.
        "vpcId": vpc_id,
        # Only addresses work for Fargate, IPv6 and Services of type ClusterIP.
        "defaultTargetType": "ip" if pods_in_vpc else "instance",
        "keepTLSSecret": True,  # Or each upgrade breaks the webhook until the pods see a new certificate.
        "podDisruptionBudget": {"maxUnavailable": 1},  # No Service can be made while both pods are down.
    }
    if tags:
        values["defaultTags"] = dict(tags)
    if isolated:  # These services have no VPC endpoint.
        values |= {"enableShield": False, "enableWaf": False, "enableWafv2": False}
    return values


def unfit_tags(tags: Mapping[str, Any]) -> list[str]:
    """The chart joins `defaultTags` into one unquoted flag, which these would break."""
    return [
        key
        for key, value in tags.items()
        if value is not None
        and (
            "=" in key
            or any(sign in f"{key}={value}" for sign in (",", ": ", " #", '"'))
            or f"{value}".endswith(":")
        )
    ]


def cluster_autoscaler(cluster: Any, region: Any, tag: Any) -> Values:
    return {
        "fullnameOverride": "cluster-autoscaler",
        "cloudProvider": "aws",
        "awsRegion": region,
        "autoDiscovery": {"clusterName": cluster},
        "image": {"tag": tag},
        "extraArgs": {"balance-similar-node-groups": True, "expander": "least-waste"},
    }


def external_dns(zones: Sequence[str], owner: str) -> Values:
    """It removes only records that it marked as `owner`'s."""
    return {
        "txtOwnerId": owner,
        "policy": "sync",  # Or a record would outlive its balancer.
        "triggerLoopOnEvent": True,
        "extraArgs": [f"--zone-id-filter={zone}" for zone in zones],
    }
