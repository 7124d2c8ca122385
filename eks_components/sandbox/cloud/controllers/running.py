"""Runs the controllers of each cluster."""

from contextlib import suppress

from eks_components.sandbox.cloud.base.records import Json
from eks_components.sandbox.cloud.base.region import Cloud, Store
from eks_components.sandbox.cloud.controllers import auto_mode, balancing, exposures, karpenter, operators
from eks_components.sandbox.cloud.controllers.balancing import Balancing
from eks_components.sandbox.cloud.controllers.karpenter import Karpenter
from eks_components.sandbox.cloud.controllers.objects import Objects, digest, is_leaving
from eks_components.sandbox.cloud.eks.model import Cluster, all_clusters
from eks_components.sandbox.kube.api import ApiError


class Controllers:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._objects = objects = Objects(cluster.kube.api)
        self._operators = operators.Operators(cluster)
        self._nodes, self._auto_nodes = Karpenter(cluster, objects, False), Karpenter(cluster, objects, True)
        self._balancers = Balancing(cluster, objects, exposures.CHART)
        self._auto_balancers = Balancing(cluster, objects, exposures.AUTO_MODE)
        self._auto_settings: Json = {}
        self._any_runs = False
        cluster.before_deletion.append(self._end_auto_mode)
        cluster.kube.add_model(self._run)

    def aws_changed(self) -> None:
        settings = self._cluster.record["computeConfig"] if self._cluster.auto_mode else {}
        if settings != self._auto_settings:
            self._auto_settings = dict(settings)
            if settings:
                auto_mode.install(self._cluster, self._objects)
            else:
                self._end_auto_mode()
        if self._any_runs:  # It may now have the permission or the subnet that it lacked.
            self._cluster.kube.wake()

    def _end_auto_mode(self) -> None:
        """EKS itself removes these. What a controller in a pod has made, nobody does."""
        self._auto_nodes.remove_all()
        self._auto_balancers.remove_all()

    def _run(self) -> None:
        cluster, services = self._cluster, self._objects.all("v1", "Service")
        with cluster.region.cloud.lock:
            if cluster.phase != "ACTIVE":
                return
            of_eks = operators.of_auto_mode(cluster)
            for_nodes = self._operators.find(karpenter.cluster_name_of)
            for_balancers = self._operators.find(balancing.cluster_name_of)
            self._any_runs = bool(of_eks or for_nodes or for_balancers)
            for nodes, operator in ((self._nodes, for_nodes), (self._auto_nodes, of_eks)):
                if operator:
                    with suppress(ApiError):  # A user's write came between, and brings another round.
                        nodes.reconcile(operator)
            for balancers, operator in ((self._balancers, for_balancers), (self._auto_balancers, of_eks)):
                if operator:
                    with suppress(ApiError):
                        balancers.reconcile(operator, services)
        self._address_the_rest(services)

    def _address_the_rest(self, services: list[Json]) -> None:
        """The control plane would make a Classic Load Balancer for each. Here there is only its address."""
        for service in services:
            wants_one = service["spec"]["type"] == "LoadBalancer" and not is_leaving(service)
            if wants_one and not exposures.class_of(service, self._cluster.auto_mode):
                host = balancing.address(digest(service["metadata"]["uid"]), self._cluster.region.name)
                with suppress(ApiError):
                    self._objects.set_status(service, loadBalancer={"ingress": [{"hostname": host}]})


_RUNNING = Store[Controllers]()


def follow_aws(cloud: Cloud) -> None:
    for cluster in all_clusters(cloud):
        if cluster.phase == "ACTIVE":
            running, key = _RUNNING.of(cluster.region), cluster.record["certificateAuthority"]["data"]
            if key not in running:
                running[key] = Controllers(cluster)
            running[key].aws_changed()
