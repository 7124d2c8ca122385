"""DeleteCluster, which does not go through the provider.

The provider sleeps for up to a minute before the call, and for half a minute after the cluster has gone.
This makes the same calls, as the same caller, without those waits.
"""

import time

from botocore.exceptions import BotoCoreError, ClientError

from eks_components.sandbox.providers.aws.eks_client import eks_client
from eks_components.sandbox.providers.aws.pool import Lease
from eks_components.sandbox.providers.plugin import Engine, ProviderError

_DEFAULT_TIMEOUT = 15 * 60
_POLL_SECONDS = 0.25


def delete_cluster(name: str, region: str, lease: Lease, engine: Engine, timeout: float) -> None:
    deadline = time.monotonic() + (timeout or _DEFAULT_TIMEOUT)
    deleting = False
    try:
        eks = eks_client(lease, region)
        while time.monotonic() < deadline:
            engine.check()
            try:
                (eks.describe_cluster if deleting else eks.delete_cluster)(name=name)
                deleting = True
            except eks.exceptions.ResourceNotFoundException:
                return
            except eks.exceptions.ResourceInUseException as error:
                if "in progress" not in str(error):
                    raise
            engine.sleep(_POLL_SECONDS)
    except (BotoCoreError, ClientError) as error:
        raise ProviderError(f"deleting EKS Cluster ({name}): {error}") from None
    raise ProviderError(f"waiting for EKS Cluster ({name}) delete: timeout while waiting for it to be gone")
