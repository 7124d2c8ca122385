"""`kubectl`, pointed at the newest cluster."""

import os
import sys

from eks_components.sandbox.cloud.client import CloudClient
from eks_components.sandbox.environment import Layout
from eks_components.sandbox.shims import become

_NEED_NO_CLUSTER = {"--client", "--help", "-h", "completion", "config", "kustomize"}


def main() -> None:
    layout, arguments = Layout.current(), sys.argv[1:]
    if clusters := CloudClient(os.environ["AWS_ENDPOINT_URL"]).clusters():
        clusters[-1].write_kubeconfig(layout.newest_kubeconfig)
    else:
        layout.newest_kubeconfig.unlink(missing_ok=True)
        # With no kubeconfig, kubectl would try localhost:8080, which is not the sandbox's.
        if arguments and _NEED_NO_CLUSTER.isdisjoint(arguments):
            sys.exit("The sandbox has no cluster yet. Create one with `pulumi up`.")
    become(layout.program("kubectl"), arguments)


if __name__ == "__main__":
    main()
