"""The kubeconfig that `aws eks update-kubeconfig` would write."""

import json
import os
from pathlib import Path

from eks_components.sandbox.cloud.client import CloudClient, Cluster


def clusters(cloud: CloudClient) -> list[Cluster]:
    """Those that have an endpoint, oldest first."""
    return [cluster for cluster in cloud.clusters() if cluster.endpoint]


def write(path: Path, cluster: Cluster) -> None:
    """Whoever's credentials are in the environment signs in, so a lock-out is real."""
    arguments = ["--region", cluster.region, "eks", "get-token", "--cluster-name", cluster.name]
    user = {
        "exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws", "args": arguments}
    }
    server = {"server": cluster.endpoint, "certificate-authority-data": cluster.certificate_authority}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": cluster.arn, "cluster": server}],
        "users": [{"name": cluster.arn, "user": user}],
        "contexts": [{"name": cluster.arn, "context": {"cluster": cluster.arn, "user": cluster.arn}}],
        "current-context": cluster.arn,
    }
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_text(json.dumps(config))
    draft.replace(path)  # Another kubectl may be reading it.
