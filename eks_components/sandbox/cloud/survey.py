"""What the cloud holds at one moment, for a caller to compare with another moment. A light import."""

from dataclasses import dataclass
from typing import Any

from eks_components.sandbox.cloud.client import CloudClient

Fields = dict[str, Any]


@dataclass(frozen=True)
class LogGroup:
    created: str
    days: int
    """0 is for ever."""


@dataclass(frozen=True)
class Access:
    is_admin: bool
    is_node: bool
    everywhere: list[str]
    """The ARNs of its access policies whose scope is the whole cluster."""


@dataclass(frozen=True)
class Cluster:
    name: str
    version: str
    auth_mode: str
    public_ranges: list[str]
    """Empty if the endpoint is private."""
    log_group: LogGroup | None
    has_dns: bool
    dns_runs: bool
    access: dict[str, Access]
    """All who can sign in: by an ARN with no path, or by the id of an account."""


@dataclass(frozen=True)
class Group:
    name: str
    cluster: str | None
    desired: int
    most: int
    ready: int
    not_joined: dict[str, str]
    """Why, by instance."""


@dataclass(frozen=True)
class Survey:
    clusters: dict[str, Cluster]
    """By an id that differs for a cluster that was made again under its name."""
    groups: list[Group]
    records: dict[str, dict[str, Fields]]
    """By kind of resource and then by its key: what AWS would describe."""

    @classmethod
    def of(cls, cloud: CloudClient) -> "Survey":
        found = cloud.request("survey")
        clusters = {id_: _cluster(**fields) for id_, fields in found["clusters"].items()}
        return cls(clusters, [Group(**fields) for fields in found["groups"]], found["records"])


def _cluster(log_group: Fields | None, access: dict[str, Fields], **fields: Any) -> Cluster:
    return Cluster(
        log_group=LogGroup(**log_group) if log_group else None,
        access={who: Access(**each) for who, each in access.items()},
        **fields,
    )
