"""What other services run in EC2's subnets. EC2 describes it, and deletes nothing that it uses."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Store


@dataclass(eq=False)
class Instance:
    id: str
    launched_by: str
    """In users' words, as in "node group web"."""
    data: Json
    """That of its launch template."""
    image_id: str
    type: str
    spot: bool
    subnet: Any
    address: str
    dns_name: str
    security_groups: list[str]
    tags: dict[str, str]
    is_stopped: bool = field(default=False, kw_only=True)

    @property
    def zone(self) -> str:
        return str(self.subnet.availability_zone)


class Tenant(Protocol):
    """A service's own network interfaces, such as those of a control plane."""

    @property
    def label(self) -> str: ...
    @property
    def subnet_ids(self) -> list[str]: ...
    @property
    def security_groups(self) -> list[str]: ...


INSTANCES = Store[Instance]()
TENANTS = Store[Tenant]()
