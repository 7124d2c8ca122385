"""A client of EKS that signs in as the provider does, for the few calls that the adapter makes itself."""

from collections.abc import Mapping
from typing import Any

from botocore.config import Config
from botocore.session import Session

from eks_components.sandbox.providers.aws.pool import Lease
from eks_components.sandbox.providers.aws.settings import shared_files


def eks_client(lease: Lease, region: str) -> Any:
    config, env = lease.config, lease.env
    session = Session()
    config_files, credentials_files = shared_files(config, env)
    session.set_config_variable("config_file", config_files[0])
    session.set_config_variable("credentials_file", credentials_files[0])
    if keys := _keys(config, env):
        session.set_credentials(*keys)
    else:
        session.set_config_variable("profile", config["profile"] or env.get("AWS_PROFILE", "default"))

    options = Config(retries={"mode": "standard", "max_attempts": config["max_retries"] or 25}, proxies={})

    def client(service: str) -> Any:
        return session.create_client(service, region, endpoint_url=env["AWS_ENDPOINT_URL"], config=options)

    for role in config["assume_role"]:
        if role["role_arn"]:
            new = client("sts").assume_role(**_assume_role_request(role))["Credentials"]
            session.set_credentials(new["AccessKeyId"], new["SecretAccessKey"], new["SessionToken"])
    return client("eks")


def _keys(config: Mapping[str, Any], env: Mapping[str, str]) -> tuple[str, str, str | None] | None:
    """In the provider's order: its own keys, its own profile, then the environment."""
    if config["access_key"]:
        return config["access_key"], config["secret_key"], config["token"]
    if "AWS_ACCESS_KEY_ID" in env and not config["profile"]:
        return env["AWS_ACCESS_KEY_ID"], env.get("AWS_SECRET_ACCESS_KEY", ""), env.get("AWS_SESSION_TOKEN")
    return None


def _assume_role_request(role: Mapping[str, Any]) -> dict[str, str]:
    request = {"RoleArn": role["role_arn"], "RoleSessionName": role["session_name"] or "pulumi"}
    return request | {"ExternalId": role["external_id"]} if role["external_id"] else request
