"""Serves the cloud until it is told to stop. Prints its URL as the first line."""

import argparse
import signal
import sys
import threading
from contextlib import closing
from pathlib import Path

from eks_components.sandbox.cloud.base.descriptions import read_each_once
from eks_components.sandbox.cloud.client import DEFAULT_ACCOUNT
from eks_components.sandbox.kube import Planes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", type=Path, required=True, help="where control planes keep their files")
    parser.add_argument("--bin", type=Path, required=True, help="where etcd and kube-apiserver are")
    parser.add_argument("--account", default=DEFAULT_ACCOUNT)
    parser.add_argument("--expected", default="", help="the service ranges of the clusters to come")
    arguments = parser.parse_args()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    planes = Planes(arguments.dir, arguments.bin)
    for service_cidr in arguments.expected.split():  # They start while moto is imported.
        planes.start_ahead(service_cidr)
    read_each_once()  # Before moto is imported, which reads most of them.
    from eks_components.sandbox.cloud.app.server import CloudServer

    with closing(CloudServer(arguments.dir, planes, arguments.account)) as server:
        print(f"http://{server.address}", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
