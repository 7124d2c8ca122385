"""The access to a cluster: its entries, their guards, and a kubeconfig that waits until it works."""

from pulumi import Output, Resource

from eks_components.components.actions.access_wait import AccessWait
from eks_components.components.cluster import access_guards, entries
from eks_components.components.cluster.site import Site
from eks_components.components.core import kubeconfig
from eks_components.components.core.base import child_of
from eks_components.components.core.locks import Barrier
from eks_components.components.core.outputs import after
from eks_components.components.core.ref import ClusterRef


class Access:
    """The control plane waits for `guards`. `wait` exists once the kubeconfig does."""

    def __init__(self, site: Site, *, needs_route: bool) -> None:
        self._site, self._needs_route = site, needs_route
        self.entries = entries.entries(site.spec, site.record, site.lookups)
        self.way_in = entries.way_in(site.spec, self.entries)
        self._login = kubeconfig.login(site.spec.kubeconfig, site.lookups)
        self.guards = access_guards.before_cluster(site, self.entries, self._login)

    def kubeconfig(self, ref: ClusterRef, resources: list[Resource]) -> Output[str]:
        """Known in a preview. What uses it waits until `resources` exist and have taken effect."""
        site, spec = self._site, self._site.spec
        name, config = (
            f"{site.name}-access",
            kubeconfig.for_login(ref, spec.kubeconfig, self._login),
        )
        self.wait = AccessWait(
            name,
            kubeconfig=config,
            endpoint=ref.endpoint,
            way_in=self.way_in,
            expects=entries.expected(spec, site.record, self.entries, site.lookups),
            needs_route=self._needs_route,
            opts=child_of(site.owner, depends_on=resources),  # Until they exist there is nothing to wait for.
        )
        return after(config, [Barrier(name, [*resources, self.wait], child_of(site.owner), spec.generation)])
