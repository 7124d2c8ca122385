"""One cluster's Kubernetes side: its endpoint, who gets in, its nodes and its add-ons."""

import base64
import re
import secrets
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any

from eks_components.sandbox import kubeconfig
from eks_components.sandbox.kube import aws_auth, fargate, namespaces, tokens, volumes
from eks_components.sandbox.kube.activity import Activity
from eks_components.sandbox.kube.addons import Addons
from eks_components.sandbox.kube.api import ACCESS_REVIEWS, ApiError
from eks_components.sandbox.kube.authenticator import Authenticator
from eks_components.sandbox.kube.aws_auth import AwsAuth
from eks_components.sandbox.kube.controllers import Controllers
from eks_components.sandbox.kube.evictions import Evictions, Round
from eks_components.sandbox.kube.gateway import Gateway, NoRoute, SlowEndpoint
from eks_components.sandbox.kube.kubelet import Kubelet
from eks_components.sandbox.kube.machines import Machines
from eks_components.sandbox.kube.model import (
    AccessEntry,
    AddonHealth,
    Caller,
    ClusterSettings,
    FargateProfile,
    Identity,
    Json,
    Machine,
    NodeStatus,
    Principal,
)
from eks_components.sandbox.kube.nodes import Target
from eks_components.sandbox.kube.on_demand import OnDemand
from eks_components.sandbox.kube.planes import Plane
from eks_components.sandbox.kube.pods import Kubelets

_DAEMON_SETS = re.compile(r"/daemonsets(/|$)")
_NAMESPACES = re.compile(r"/api/v1/namespaces(/[^/]+)?$")
_SYSTEM_CONFIG_MAPS = aws_auth.PATH.rpartition("/")[0]
_REVIEWS = ("/apis/authentication.k8s.io/", "/apis/authorization.k8s.io/")  # Posted, but they change nothing.
_ANYTHING = {"verb": "*", "group": "*", "resource": "*"}


class Cluster:
    """Each method returns with access and nodes up to date. Pods follow in their own time: see `settle`."""

    def __init__(
        self,
        settings: ClusterSettings,
        plane: Plane,
        identify: tokens.Identify,
        role_exists: Callable[[Principal], bool],
    ) -> None:
        self.settings = settings
        self.on_change: Callable[[], None] | None = None
        self.is_reachable: Callable[[], bool] = lambda: True
        self.deleted = False
        self._identify = identify
        self._lock = threading.RLock()
        self._authenticator = Authenticator(settings.auth_mode, settings.creator)
        self._admin_token = secrets.token_urlsafe()
        self._slow = SlowEndpoint()
        self._namespace_is_held = False
        self._plane, self._authorizer, self._server = plane, plane.authorizer, plane.server
        self.api = self._server.api
        self._addons = Addons(self.api, settings)
        self._activity = Activity()
        self.api.on_write = self._activity.touch
        self._kubelets = Kubelets(self.api, is_ipv6=":" in settings.service_cidr)
        self._controllers = Controllers(
            plane.programs, self._server, self._kubelets, self._lock, lambda: self._machines.registered()
        )
        self.evictions = Evictions(self.api, self._controllers.pods)
        self._machines: Machines = Machines(
            self.api, self.evictions, lambda: self._authenticator, role_exists
        )
        self._fargate = fargate.Admission(self.api, self._server.certificates)
        self._on_demand = OnDemand(self.api, self._machines, self._fargate)
        self.add_model(self._run_own_models)
        self._gateway = Gateway(self, self.api, self._server.certificates)
        self.endpoint = f"https://{self._gateway.address}"
        self.ca_data = base64.b64encode(self._server.certificates.ca.read_bytes()).decode()
        starter = ThreadPoolExecutor(1)
        self._started = starter.submit(self._start)
        starter.shutdown(wait=False)

    def _start(self) -> None:
        """The scheduler and the controllers start in the background: only `settle` waits for them."""
        self._server.wait_ready()
        self._authorizer.aggregate_roles(self.api)
        namespaces.settle(self.api)
        self._addons.bootstrap()
        volumes.add_first_class(self.api)
        with self._lock:
            self._machines.find_cni()
            if not self.deleted:
                self._controllers.launch(self._plane.directory, self.ca_data)
                self._activity.follow(self._controllers)

    @property
    def _ready(self) -> bool:
        return self._started.done()

    def wait_ready(self) -> None:
        self._started.result()

    def delete(self) -> None:
        with self._lock:
            if self.deleted:
                return
            self.deleted = True
            self._activity.close()
            self._slow.delay(0)
            self._gateway.close()
            self._controllers.close()
            self._fargate.close()
            self._plane.close()

    def set_version(self, version: str) -> None:
        self.settings = replace(self.settings, version=version)

    # Access

    def set_auth_mode(self, mode: str) -> None:
        self._set_access(mode=mode)

    def set_access_entries(self, entries: Iterable[AccessEntry]) -> None:
        self._set_access(entries=tuple(entries))

    def _set_access(self, **changes: Any) -> None:
        with self._lock:
            self._authenticator = replace(self._authenticator, **changes)
            if self._ready and not self.deleted:  # Before that there are no nodes to let in or lock out.
                self._machines.refresh()
                self._activity.touch()  # A pod may be waiting for Fargate's or Auto Mode's role.

    def add_node_role(self, role_arn: str, kind: str) -> None:
        with self._changing():
            aws_auth.add_node_role(self.api, role_arn, kind)
            self._read_aws_auth()
        self._slow.eks_wrote_aws_auth()

    def remove_node_role(self, role_arn: str) -> None:
        with self._changing():
            aws_auth.remove_node_role(self.api, role_arn)
            self._read_aws_auth()

    def _read_aws_auth(self) -> None:
        self._authenticator = replace(self._authenticator, aws_auth=aws_auth.read(self.api))

    @property
    def mappings(self) -> AwsAuth | None:
        """What aws-auth holds."""
        return self._authenticator.aws_auth

    def _authenticate(self, caller: Caller) -> Identity | None:
        return self._authenticator.authenticate(caller, self._machines.private_dns_of(caller.session_name))

    def is_admin(self, caller: Caller) -> bool:
        """Whether the caller may do anything, by a group, an access policy or a role binding."""
        identity = self._authenticate(caller)
        if identity is None:
            return False
        if "system:masters" in identity.groups or self._authorizer.grants(identity.policies, _ANYTHING):
            return True
        self.wait_ready()
        spec = {"user": identity.username, "groups": identity.groups, "resourceAttributes": _ANYTHING}
        review = self.api.request("POST", ACCESS_REVIEWS, {"spec": spec})
        return bool(review["status"]["allowed"])

    def admin_kubeconfig(self) -> Json:
        """A way in that does not depend on IAM, and that a slow endpoint does not delay."""
        return kubeconfig.document("sandbox", self.endpoint, self.ca_data, token=self._admin_token)

    def set_delay(self, seconds: float) -> None:
        """Hold every caller until `seconds` from now."""
        self._slow.delay(seconds)

    def hold_until_aws_auth(self, timeout: float) -> None:
        """Hold callers until EKS has written aws-auth, or for `timeout` seconds from the first request."""
        self._slow.hold_until_aws_auth(timeout)

    # For the gateway

    def admit(self, token: str) -> Identity | None:
        self.wait_ready()
        if token == self._admin_token:
            return Identity("sandbox-admin", ("system:masters",))
        if not self.is_reachable():
            raise NoRoute
        self._slow.wait()
        caller = tokens.caller_of(token, self.settings.name, self._identify)
        if caller is None:
            return None
        private_dns = self._machines.private_dns_of(caller.session_name)
        return self._authenticator.in_effect().authenticate(caller, private_dns)

    def written(self, path: str) -> None:
        if not path.startswith(_REVIEWS):
            self._activity.touch()
        cni, namespace = bool(_DAEMON_SETS.search(path)), bool(_NAMESPACES.match(path))
        if not (cni or namespace or path.startswith(_SYSTEM_CONFIG_MAPS)):
            return
        # A conflict here means that another write overtook this one, and will settle things in its turn.
        with suppress(ApiError), self._changing(cni or namespace):
            self._read_aws_auth()
            if namespace:
                self._namespace_is_held = not namespaces.settle(self.api)
        if self.on_change:
            self.on_change()

    def evicting(self, namespace: str, pod: str) -> AbstractContextManager[None]:
        """No pod starts while a drain is on its first pass. One that only asks again holds up nothing."""
        return (
            nullcontext() if self.evictions.was_refused(namespace, pod) else self._kubelets.holding_starts()
        )

    def eviction_answered(self, namespace: str, pod: str, refusal: bytes | None) -> None:
        if refusal is None:
            self._kubelets.put_off_starts()
        else:
            self.evictions.note(namespace, pod, refusal)

    def version_info(self) -> Json:
        version = self.settings.version
        return {"minor": version.partition(".")[2], "gitVersion": f"v{version}.0-eks"}

    # Compute

    def set_machines(
        self, key: str, machines: Iterable[Machine], kubelet: Kubelet | None = None
    ) -> list[NodeStatus]:
        """Make these the machines of a group. One that is already there does not boot again.

        `kubelet` stands in for the user data of those that are new.
        """
        if self.deleted:
            return []
        with self._changing():
            self._machines.set_group(key, machines, self._target, kubelet)
        return [node.status for node in self._machines.group(key)]

    def cordon(self, instance_ids: Collection[str], cordoned: bool = True) -> None:
        with self._lock:
            self._machines.cordon(instance_ids, cordoned)

    def drain(self, instance_ids: Collection[str]) -> Round:
        """Ask once for the eviction of each pod on these machines. No pod starts meanwhile."""
        with self._lock:
            return self._machines.drain(instance_ids)

    def has_machines(self, key: str) -> bool:
        return bool(self._machines.group(key))

    def nodes(self, key: str | None = None) -> list[NodeStatus]:
        if self.deleted or not self._ready:
            return []
        with self._lock:
            self._machines.refresh()  # A role may have been deleted.
            return [node.status for node in self._machines.all() if key in (None, node.status.key)]

    def set_fargate_profiles(self, profiles: Iterable[FargateProfile]) -> None:
        with self._changing():
            self._fargate.set_profiles(tuple(profiles))
            self._on_demand.end_unserved(self.pods())

    def set_auto_mode(self, node_role: Principal | None, node_pools: Sequence[str], enabled: bool) -> None:
        with self._changing():
            self._on_demand.auto_role = node_role
            self._on_demand.auto_pools = sorted(node_pools) if enabled else ()
            self._on_demand.end_unserved(self.pods())

    # Add-ons

    def install_addon(
        self, name: str, version: str, configuration: Json | None = None, namespace: str = "kube-system"
    ) -> None:
        with self._changing(cni=True):
            self._addons.install(name, version, configuration or {}, namespace)

    def remove_addon(self, name: str, preserve: bool = False) -> None:
        with self._changing(cni=True):
            self._addons.remove(name, preserve)

    def has_self_managed(self, name: str) -> bool:
        return name in self._addons.self_managed

    def addon_needs_a_node(self, name: str) -> bool:
        return self._addons.has_deployment(name)

    def addon_health(self, name: str) -> AddonHealth:
        self.wait_ready()
        return self._addons.health(name)

    # Pods

    def pods(self) -> list[Json]:
        """As a watch has shown them so far. They are shared, so do not change them."""
        return self._controllers.pods.all()

    def add_model(self, model: Callable[[], None]) -> None:
        """Have it run, with no lock held, whenever the cluster goes quiet. It may write only changes."""
        self._controllers.models.append(model)
        self._activity.touch()

    def wake(self) -> None:
        """Have the models run again, for a change outside the cluster."""
        self._activity.touch()

    @property
    def is_settled(self) -> bool:
        """Whether the scheduler, the controllers and the models have done all that they can."""
        return self._activity.is_settled

    @property
    def active_at(self) -> float:
        return self._activity.active_at

    def settle(self) -> None:
        self.wait_ready()
        self._activity.settle()

    def _run_own_models(self) -> None:
        with self._lock:
            if self._namespace_is_held:
                self._namespace_is_held = not namespaces.settle(self.api)
            self._on_demand.sync(self.pods(), self._target)

    @property
    def _target(self) -> Target:
        is_ipv6 = ":" in self.settings.service_cidr
        prefixes = is_ipv6 or self._machines.delegates_prefixes
        return Target(self.settings, self.endpoint, self.ca_data, prefixes)

    @contextmanager
    def _changing(self, cni: bool = False) -> Iterator[None]:
        self.wait_ready()
        with self._lock:
            yield
            if cni:
                self._machines.find_cni()
            self._machines.refresh()
            self._activity.touch()
