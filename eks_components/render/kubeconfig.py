"""A kubeconfig that asks the AWS CLI for a token on each use, so none is stored and none expires."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Login:
    """Who `aws eks get-token` acts as. It knows nothing of the Pulumi provider's settings."""

    region: str
    profile: str | None = None
    role_arn: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)


def render(name: str, endpoint: str, certificate_authority: str, login: Login, proxy_url: str | None) -> str:
    args = ["eks", "get-token", "--cluster-name", name, "--region", login.region, "--output", "json"]
    if login.role_arn:
        args += ["--role-arn", login.role_arn]
    if login.profile:  # As a flag, because keys in the environment would win over AWS_PROFILE.
        args += ["--profile", login.profile]
    command = {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": "aws",
        "args": args,
        **({"env": [{"name": k, "value": v} for k, v in sorted(login.env.items())]} if login.env else {}),
    }
    cluster = {
        "server": endpoint,
        "certificate-authority-data": certificate_authority,
        **({"proxy-url": proxy_url} if proxy_url else {}),
    }
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": cluster}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "users": [{"name": name, "user": {"exec": command}}],
    }
    return json.dumps(config, indent=2) + "\n"
