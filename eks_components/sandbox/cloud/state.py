"""All that the cloud holds outside moto. One lock guards it, and moto too."""

from __future__ import annotations

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moto.backends import get_backend
from moto.utilities.utils import get_partition

from ..kube import Kube
from .calls import Json
from .faults import Faults
from .identity import Identities
from .journal import Journal
from .timeline import Timeline

if TYPE_CHECKING:
    from .autoscaling.fleet import Fleet
    from .eks.model import Cluster


class Region:
    def __init__(self, cloud: Cloud, name: str) -> None:
        self.cloud = cloud
        self.name = name
        self.account = cloud.account
        self.partition: str = get_partition(name)
        self.domain = "amazonaws.com.cn" if self.partition == "aws-cn" else "amazonaws.com"
        self.clusters: dict[str, Cluster] = {}
        self.fleets: dict[str, Fleet] = {}
        self.tables: dict[str, dict[str, Json]] = defaultdict(dict)  # See `ec2.tables`.
        self.services: set[str] = set()  # Those of moto that are in use here.

    def moto(self, service: str) -> Any:
        self.services.add(service)
        return get_backend(service)[self.account][self.partition if service in ("iam", "s3") else self.name]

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
    def __init__(self, directory: Path, bin_dir: Path, account: str) -> None:
        self.directory = directory
        self.account = account
        self.lock = threading.Condition()
        self.regions: dict[str, Region] = {}
        self.identities = Identities(self)
        self.kube = Kube(directory, bin_dir, self.identities.by_key, self.identities.exists)
        self.faults = Faults(self.lock)
        self.journal = Journal()
        self.timeline = Timeline(self)
        self.seeded: set[str] = set()
        self.ami_release = 0
        self.addon_releases: Counter[str] = Counter()
        self.patience = 20.0
        self.changed_at = time.monotonic()

    def region(self, name: str) -> Region:
        if name not in self.regions:
            self.regions[name] = Region(self, name)
        return self.regions[name]

    def clusters(self) -> list[Cluster]:
        found = [cluster for region in self.regions.values() for cluster in region.clusters.values()]
        return sorted(found, key=lambda cluster: cluster.record["createdAt"])

    def fleets(self) -> Iterator[Fleet]:
        for region in self.regions.values():
            yield from region.fleets.values()

    def out_of_patience(self, since: float = 0) -> bool:
        """Stands for AWS's long timeouts: what has not come right in a quiet cloud never will."""
        return time.monotonic() - max(since, self.changed_at) > self.patience

    def changed(self, cause: str) -> None:
        """Lets everything that was waiting try again, and notes the moment in the timeline."""
        with self.lock:
            self.changed_at = time.monotonic()
            for fleet in self.fleets():
                fleet.retry()
            for cluster in self.clusters():
                cluster.write_logs()
            self.timeline.observe(cause)
            self.lock.notify_all()

    def linger(self) -> None:
        """Waits a moment for a change, so that a caller who polls with no pause does not spin."""
        self.lock.wait(min(1, self.patience))
