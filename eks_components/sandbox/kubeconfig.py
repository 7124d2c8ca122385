"""The kubeconfigs that the sandbox writes."""

import json
import tempfile
from pathlib import Path
from typing import Any


def document(name: str, server: str, ca_data: str = "", **user: Any) -> dict[str, Any]:
    """One cluster, one user and their context, all of that name."""
    cluster = {"server": server} | ({"certificate-authority-data": ca_data} if ca_data else {})
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }


def write(path: Path, *, name: str, region: str, arn: str, endpoint: str, ca_data: str) -> None:
    """As `aws eks update-kubeconfig` would: the environment's credentials sign in, so a lock-out is real."""
    arguments = ["--region", region, "eks", "get-token", "--cluster-name", name]
    command = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws", "args": arguments}
    # Not the bare ARN, or `aws eks update-kubeconfig` would put its choice in this file, to be overwritten.
    config = document(f"sandbox:{arn}", endpoint, ca_data, exec=command)
    # Another kubectl may be reading the file, or writing it.
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump(config, draft)
    Path(draft.name).replace(path)
