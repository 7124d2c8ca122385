"""Gives each cluster its API server, which may have been started before the cluster was asked for."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from eks_components.sandbox.kube.control_plane import ApiServer, Programs
from eks_components.sandbox.kube.policies import Authorizer


@dataclass(frozen=True)
class Plane:
    """All of a control plane that depends on nothing but the cluster's range for Services."""

    programs: Programs
    directory: Path
    service_cidr: str
    authorizer: Authorizer
    server: ApiServer

    def close(self) -> None:
        self.server.close()
        self.authorizer.close()


class Planes:
    """For one thread at a time."""

    def __init__(self, directory: Path, bin_dir: Path) -> None:
        self._directory = directory.absolute()
        self._bin_dir = bin_dir.absolute()
        self._numbers = itertools.count(1)
        self._programs: Programs | None = None
        self._waiting: list[Plane] = []

    def start_ahead(self, service_cidr: str) -> None:
        """For a cluster that is known to come. An API server takes seconds to start."""
        self._waiting.append(self._start(service_cidr))

    def take(self, service_cidr: str) -> Plane:
        """The caller closes it."""
        for plane in self._waiting:
            if plane.service_cidr == service_cidr:
                self._waiting.remove(plane)
                return plane
        return self._start(service_cidr)

    def close(self) -> None:
        while self._waiting:
            self._waiting.pop().close()
        if self._programs:
            self._programs.close()
            self._programs = None

    def _start(self, service_cidr: str) -> Plane:
        directory = self._directory / f"cluster-{next(self._numbers)}"
        directory.mkdir(parents=True)
        programs = self._programs = self._programs or Programs(self._directory, self._bin_dir)
        authorizer = Authorizer()
        server = ApiServer(programs, directory, service_cidr, authorizer.url)
        return Plane(programs, directory, service_cidr, authorizer, server)
