"""The account and its regions. One lock guards all that they hold, and moto too."""

from __future__ import annotations

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from eks_components.sandbox.cloud.base import backends
from eks_components.sandbox.cloud.base.faults import Faults
from eks_components.sandbox.kube import Caller, Cluster, Kube, Planes, Principal, activity

T = TypeVar("T")


class Store(Generic[T]):
    """A kind of thing that a service keeps in each region, by name or id."""

    def of(self, region: Region) -> dict[str, T]:
        return region.stores[self]

    def everywhere(self, cloud: Cloud) -> list[T]:
        return [thing for region in cloud.regions.values() for thing in self.of(region).values()]


class Region:
    def __init__(self, cloud: Cloud, name: str) -> None:
        self.cloud = cloud
        self.name = name
        self.account = cloud.account
        self.partition = backends.partition_of(name)
        self.domain = "amazonaws.com.cn" if self.partition == "aws-cn" else "amazonaws.com"
        self.stores: dict[object, dict[str, Any]] = defaultdict(dict)
        self.services: set[str] = set()  # Those of moto that are in use here.

    def moto(self, service: str) -> Any:
        self.services.add(service)
        return backends.backend(service, self.account, self.name)

    @property
    def ec2(self) -> Any:
        return self.moto("ec2")

    @property
    def iam(self) -> Any:
        return self.moto("iam")

    def arn(self, service: str, resource: str) -> str:
        region = "" if service in ("iam", "sts") else self.name
        return f"arn:{self.partition}:{service}:{region}:{self.account}:{resource}"


class Cloud:
    def __init__(self, directory: Path, planes: Planes, account: str) -> None:
        self.directory = directory
        self.account = account
        self.deployer: str | None = None  # An ARN, in place of the default role.
        self.lock = threading.Condition()
        self.regions: dict[str, Region] = {}
        self.callers: dict[str, Caller] = {}  # By access key.
        # The Kubernetes side calls these two from its own threads, so they take no lock.
        self.kube = Kube(planes, self.callers.get, self.exists)
        self.faults = Faults(self.lock)
        self.reactions: list[Callable[[Cloud], None]] = []  # What AWS does by itself after any change.
        self.observers: list[Callable[[str], None]] = []  # Told the cause of each moment worth noting.
        self.seeded: set[str] = set()
        self.wished_ids: dict[str, dict[str, str]] = {}  # By the action that will make them, and by kind.
        self.ami_release = 0
        self.addon_releases: Counter[str] = Counter()
        self.patience = 20.0
        self.changed_at = time.monotonic()

    def region(self, name: str) -> Region:
        if name not in self.regions:
            self.regions[name] = Region(self, name)
        return self.regions[name]

    def exists(self, principal: Principal) -> bool:
        """False for a role of this account that has been deleted, even if another now has its name."""
        if not (principal.id and principal.is_role):
            return True
        return any(principal.id in region.iam.roles for region in list(self.regions.values()))

    def out_of_patience(self, since: float = 0) -> bool:
        """Stands for AWS's long timeouts: what has not come right in a quiet cloud never will."""
        return time.monotonic() - max(since, self.changed_at) > self.patience

    def changed(self, cause: str) -> None:
        """Lets everything that was waiting try again, and has the moment noted."""
        with self.lock:
            self.changed_at = time.monotonic()
            for react in self.reactions:
                react(self)
            self.observe(cause)
            self.lock.notify_all()

    def observe(self, cause: str) -> None:
        for observer in self.observers:
            observer(cause)

    def settle(self, cluster: Cluster) -> None:
        """Waits until its pods have come to rest. Other calls go on meanwhile."""
        deadline = time.monotonic() + activity.SETTLE_SECONDS
        while not cluster.is_settled:
            if time.monotonic() > deadline:
                raise activity.restless()
            self.lock.wait(0.02)

    def linger(self) -> None:
        """Waits a moment for a change, so that a caller who polls with no pause does not spin."""
        self.lock.wait(min(1, self.patience))
