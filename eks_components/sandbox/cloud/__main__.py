"""Serves the cloud until it is told to stop. Prints its URL as the first line."""

import argparse
import gc
import os
import signal
import sys
from pathlib import Path

from .client import DEFAULT_ACCOUNT
from .server import Server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", type=Path, required=True, help="where control planes keep their files")
    parser.add_argument("--bin", type=Path, required=True, help="where etcd and kube-apiserver are")
    parser.add_argument("--account", default=DEFAULT_ACCOUNT)
    arguments = parser.parse_args()
    os.environ.update(
        MOTO_ACCOUNT_ID=arguments.account,
        MOTO_EC2_LOAD_DEFAULT_AMIS="false",
        MOTO_IAM_LOAD_MANAGED_POLICIES="false",  # Loading them all is slow; `iam` loads each on first use.
    )
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))

    with Server() as server:
        print(server.url, flush=True)  # Early callers queue on the socket while moto loads.
        gc.disable()  # Loading makes many objects and no garbage.
        from .gateway import Gateway
        from .state import Cloud

        cloud = Cloud(arguments.dir, arguments.bin, arguments.account)
        gateway = Gateway(cloud)
        gc.freeze()
        gc.enable()
        try:
            server.serve(gateway.answer)
        finally:
            cloud.kube.close()


if __name__ == "__main__":
    main()
