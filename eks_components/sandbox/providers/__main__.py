"""The providers daemon. It reads the URL of the sandbox's AWS, and prints one line once it can be used."""

import argparse
import os
import signal
import sys
from contextlib import closing, suppress
from pathlib import Path

from eks_components.sandbox.providers.aws.catalog import Catalog
from eks_components.sandbox.providers.aws.members import Members
from eks_components.sandbox.providers.aws.pool import Pool
from eks_components.sandbox.providers.aws.schema import Schemas
from eks_components.sandbox.providers.aws.warm_pools import WithWarmPools
from eks_components.sandbox.providers.daemon import Daemon
from eks_components.sandbox.providers.kubernetes.plugin import KubernetesPlugin
from eks_components.sandbox.providers.plugin import Plugin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", type=Path, required=True, help="the sandbox's directory")
    parser.add_argument("--provider", type=Path, required=True, help="the terraform-provider-aws program")
    parser.add_argument("--cache", type=Path, required=True, help="where schemas are kept")
    arguments = parser.parse_args()
    program, cache = arguments.provider.resolve(), arguments.cache.resolve()

    os.chdir(arguments.dir)
    endpoint = input()
    # botocore reads these for the STS client behind a profile, which it gives no other way to aim.
    os.environ.update(AWS_ENDPOINT_URL=endpoint, AWS_EC2_METADATA_DISABLED="true")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())

    with closing(Pool(program, endpoint)) as pool, suppress(KeyboardInterrupt):
        catalog = Catalog(Schemas(program, cache, pool.fetch_schemas), Members(cache))
        daemon = Daemon(
            {
                "aws": lambda package, engine: WithWarmPools(package, engine, catalog, pool),
                "kubernetes": KubernetesPlugin,
                "eks": Plugin,
            }
        )
        daemon.write_launchers()
        print("ready", flush=True)
        daemon.serve_forever(poll_interval=5)


if __name__ == "__main__":
    main()
