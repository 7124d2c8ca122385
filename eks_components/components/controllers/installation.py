"""How a component puts releases and objects in a cluster, and takes its place in the order."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any

import pulumi_kubernetes as k8s
from pulumi import Input, Output, ProviderResource, Resource, ResourceOptions

from eks_components.components.actions.cleanup import Cleanup
from eks_components.components.core import kubeconfig
from eks_components.components.core.base import Component, child_of
from eks_components.components.core.locks import Barrier, Judged, Lock
from eks_components.components.core.outputs import refuse_all
from eks_components.components.core.ref import ClusterRef, wiring_of
from eks_components.components.core.wiring import Stage
from eks_components.components.iam.workload_identity import WorkloadIdentity
from eks_components.render import chart_values, chart_versions
from eks_components.render.merge import merged
from eks_components.spec import ClusterAutoscalerSpec, KarpenterSpec, LoadBalancerControllerSpec
from eks_components.spec.charts import KNOWN_CHARTS, KnownChart
from eks_components.spec.checks.controllers import unreachable_image

if TYPE_CHECKING:
    from pulumi_kubernetes.helm.v3 import Release

READY_SECONDS = 600  # A pod on Fargate, or on a node that is yet to start, takes minutes.
_CLEANUP_TIMEOUT = "10m"
_REVISIONS = 10


def version_guard(
    owner: Component, name: str, key: str, asked: str | None, kubernetes: Input[str], generation: int
) -> Output[str]:
    """The version of the chart `key`, once it is known to suit the cluster."""
    facts = {"key": key, "asked": asked or "", "kubernetes": kubernetes, "generation": generation}
    lock = Lock(f"{name}-version", Judged(chart_versions.remember, facts), opts=child_of(owner))
    # Under `--target` the guard may not have run.
    return lock.facts().apply(lambda kept: asked or (kept or {}).get("version") or KNOWN_CHARTS[key].default)


def pinned_version(
    owner: Component, name: str, key: str, asked: str | None, cluster: ClusterRef
) -> Output[str]:
    return version_guard(owner, name, key, asked, cluster.version, cluster.generation)


class Installation:
    """All that it makes is named for the cluster's generation, and so stays with that cluster to its end."""

    def __init__(self, owner: Component, cluster: ClusterRef) -> None:
        self._owner, self._cluster, self._wiring = owner, cluster, wiring_of(cluster)
        self._provider = self._wiring.kubernetes or self._new_provider()

    def _new_provider(self) -> ProviderResource:
        """Each is a process, so the parts of a cluster of ours share one."""
        owner, wiring = self._owner, self._wiring
        name, opts = owner.logical_name, child_of(owner)
        if wiring.owner:
            name, opts = f"{wiring.name}-controllers", ResourceOptions(parent=wiring.platform or wiring.owner)
        config = kubeconfig.of(self._cluster, owner.lookups)
        # A namespace may exist already, and so may whatever a killed update made.
        provider: ProviderResource = kubeconfig.kubernetes_provider(
            name, self._cluster, config, opts, upsert_existing_objects=True
        )
        if wiring.owner:
            wiring.kubernetes = provider
        return provider

    def named(self, name: str) -> str:
        return self._cluster.per_generation(name)

    def options(self, depends_on: Iterable[Resource] = (), **options: Any) -> ResourceOptions:
        """For an object in the cluster."""
        return child_of(self._owner, depends_on, provider=self._provider, **options)

    def before_pods(self) -> list[Resource]:
        """What a release with pods and Services waits for."""
        return [*self._wiring.before(Stage.CONTROLLERS), *self._wiring.webhooks]

    def release(
        self,
        name: str,
        release: str,
        namespace: str,
        source: Mapping[str, Any],
        version: Input[str] | None,
        values: Any,
        depends_on: Iterable[Resource] = (),
        *,
        one_at_a_time: bool = False,
        **arguments: Any,
    ) -> "Release":
        """It exists once its pods are Ready. `one_at_a_time`: a change of namespace uninstalls first."""
        self._wiring.claim(f"the release {namespace}/{release}", name)
        return k8s.helm.v3.Release(
            self.named(name),
            name=release,
            namespace=namespace,
            create_namespace=True,
            version=version,
            values=values,
            max_history=_REVISIONS,
            **{"timeout": READY_SECONDS, **source, **arguments},
            opts=self.options(depends_on, delete_before_replace=one_at_a_time),
        )

    def controller(
        self,
        chart: KnownChart,
        spec: KarpenterSpec | LoadBalancerControllerSpec | ClusterAutoscalerSpec,
        identity: WorkloadIdentity,
        version: Output[str],
        values: Mapping[str, Any],
        depends_on: Iterable[Resource] = (),
        **arguments: Any,
    ) -> "Release":
        name = self._owner.logical_name
        if self._cluster.vpc_endpoints is not None:
            refuse_all(name, unreachable_image(chart, spec.values))
        layers = (
            values,
            chart_values.account(chart.account, spec.service_account, identity.annotations),
            chart_values.restart_with(identity.role_arn),
            spec.values,
        )
        return self.release(
            name,
            chart.name,
            spec.namespace,
            chart_values.source(chart.name, spec.repository or chart.repository),
            version,
            reduce(merged, layers),
            # A pod gets its credentials as it is made, or never.
            [*depends_on, identity, *self.before_pods()],
            one_at_a_time=True,  # Two would fight over the objects that have no namespace.
            **arguments,
        )

    def cleanup(
        self,
        name: str,
        job: str,
        needs: Iterable[Resource],
        subject: str = "",
        timeout: str = _CLEANUP_TIMEOUT,
    ) -> Cleanup:
        """`needs` stay until it has seen the last of what they made."""
        cluster = self._cluster
        return Cleanup(
            self.named(name),
            job=job,
            subject=subject,
            timeout=timeout,
            cluster=cluster.name,
            vpc_id=cluster.vpc_id,
            reach=kubeconfig.reach(cluster, self._owner.lookups),
            opts=child_of(self._owner, needs),
        )

    def join(self, stage: Stage, resources: Iterable[Resource]) -> Resource:
        """Later stages wait for `resources`, and are not replaced with one of them."""
        barrier = Barrier(self.named(f"{self._owner.logical_name}-ready"), resources, child_of(self._owner))
        self._wiring.add(stage, barrier)
        return barrier
