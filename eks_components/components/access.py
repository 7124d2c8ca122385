"""The access to a cluster: its entries, their guards, and a kubeconfig that waits until it works."""

from typing import TYPE_CHECKING

from pulumi import Output, Resource

from eks_components.components import access_guards, cluster_access, kubeconfig
from eks_components.components.access_wait import AccessWait
from eks_components.components.locks import Barrier
from eks_components.components.outputs import after

if TYPE_CHECKING:
    from eks_components.components.cluster import Cluster


class Access:
    """The control plane waits for `guards`. `wait` exists once the kubeconfig does."""

    def __init__(self, cluster: "Cluster") -> None:
        self._cluster = cluster
        self.entries = cluster_access.entries(cluster.spec, cluster.record, cluster.lookups)
        self.way_in = cluster_access.way_in(cluster.spec, self.entries)
        self._login = kubeconfig.login(cluster.spec.kubeconfig, cluster.lookups)
        self.guards = access_guards.before_cluster(cluster, self.entries, self._login)

    def kubeconfig(self, resources: list[Resource]) -> Output[str]:
        """Known in a preview. What uses it waits until `resources` exist and have taken effect."""
        cluster, spec = self._cluster, self._cluster.spec
        name, config = (
            f"{cluster.logical_name}-access",
            kubeconfig.for_login(cluster.ref, spec.kubeconfig, self._login),
        )
        self.wait = AccessWait(
            name,
            kubeconfig=config,
            endpoint=cluster.ref.endpoint,
            way_in=self.way_in,
            expects=cluster_access.expected(spec, cluster.record, self.entries, cluster.lookups),
            needs_route=spec.auth_mode != "API",
            opts=cluster.child(depends_on=resources),  # Until they exist there is nothing to wait for.
        )
        return after(config, [Barrier(name, [*resources, self.wait], cluster.child())])
