"""One cluster's Kubernetes side: its endpoint, who gets in, its nodes and its add-ons."""

import base64
import re
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from eks_components.sandbox import kubeconfig
from eks_components.sandbox.kube import aws_auth, namespaces, tokens
from eks_components.sandbox.kube.addons import Addons
from eks_components.sandbox.kube.api import ApiError
from eks_components.sandbox.kube.authenticator import Authenticator
from eks_components.sandbox.kube.aws_auth import AwsAuth
from eks_components.sandbox.kube.control_plane import ApiServer, Programs
from eks_components.sandbox.kube.controllers import Controllers
from eks_components.sandbox.kube.gateway import Gateway, NoRoute, SlowEndpoint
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
from eks_components.sandbox.kube.policies import Authorizer

_WORKLOADS = re.compile(r"/(daemonsets|deployments|statefulsets|pods|nodes)(/|$)")
_NAMESPACES = re.compile(r"/api/v1/namespaces(/[^/]+)?$")
_SYSTEM_CONFIG_MAPS = aws_auth.PATH.rpartition("/")[0]
_ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
_ANYTHING = {"verb": "*", "group": "*", "resource": "*"}


class Cluster:
    """Each method returns with all of its effects in place, so nothing here polls or waits on a timer."""

    def __init__(
        self,
        settings: ClusterSettings,
        programs: Programs,
        directory: Path,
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
        self._authorizer = Authorizer()
        self._server = ApiServer(programs, directory, settings.service_cidr, self._authorizer.url)
        self._api = self._server.api
        self._addons = Addons(self._api, settings)
        self._controllers = Controllers(self._api, role_exists)
        self._gateway = Gateway(self, self._api, self._server.certificates)
        self.endpoint = f"https://{self._gateway.address}"
        self.ca_data = base64.b64encode(self._server.certificates.ca.read_bytes()).decode()
        starter = ThreadPoolExecutor(1)
        self._started = starter.submit(self._start)
        starter.shutdown(wait=False)

    def _start(self) -> None:
        self._server.wait_ready()
        self._authorizer.aggregate_roles(self._api)
        namespaces.settle(self._api)
        self._addons.bootstrap()
        self._settle(workloads_changed=True)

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
            self._slow.delay(0)
            self._gateway.close()
            self._server.close()
            self._authorizer.close()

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
                self._settle()

    def add_node_role(self, role_arn: str, kind: str) -> None:
        with self._changing():
            aws_auth.add_node_role(self._api, role_arn, kind)
            self._read_aws_auth()
        self._slow.eks_wrote_aws_auth()

    def remove_node_role(self, role_arn: str) -> None:
        with self._changing():
            aws_auth.remove_node_role(self._api, role_arn)
            self._read_aws_auth()

    def _read_aws_auth(self) -> None:
        self._authenticator = replace(self._authenticator, aws_auth=aws_auth.read(self._api))

    @property
    def mappings(self) -> AwsAuth | None:
        """What aws-auth holds."""
        return self._authenticator.aws_auth

    def _authenticate(self, caller: Caller) -> Identity | None:
        return self._authenticator.authenticate(caller, self._controllers.private_dns_of(caller.session_name))

    def is_admin(self, caller: Caller) -> bool:
        """Whether the caller may do anything, by a group, an access policy or a role binding."""
        identity = self._authenticate(caller)
        if identity is None:
            return False
        if "system:masters" in identity.groups or self._authorizer.grants(identity.policies, _ANYTHING):
            return True
        self.wait_ready()
        spec = {"user": identity.username, "groups": identity.groups, "resourceAttributes": _ANYTHING}
        review = self._api.request("POST", _ACCESS_REVIEWS, {"spec": spec})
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
        private_dns = self._controllers.private_dns_of(caller.session_name)
        return self._authenticator.in_effect().authenticate(caller, private_dns)

    def written(self, path: str) -> None:
        workloads = bool(_WORKLOADS.search(path))
        namespace = bool(_NAMESPACES.match(path)) or self._namespace_is_held
        if not (workloads or namespace or path.startswith(_SYSTEM_CONFIG_MAPS)):
            return
        # A conflict here means that another write overtook this one, and will settle things in its turn.
        with suppress(ApiError), self._changing(workloads or namespace):
            self._read_aws_auth()
            if namespace:
                self._namespace_is_held = not namespaces.settle(self._api)
        if self.on_change:
            self.on_change()

    def version_info(self) -> Json:
        version = self.settings.version
        return {"minor": version.partition(".")[2], "gitVersion": f"v{version}.0-eks"}

    # Compute

    def set_machines(self, key: str, machines: Iterable[Machine]) -> list[NodeStatus]:
        """Make these the machines of a group. One that is already there does not boot again."""
        if self.deleted:
            return []
        with self._changing(workloads_changed=True):
            nodes = self._controllers.set_machines(key, machines, self._target)
        return [node.status for node in nodes]

    def has_machines(self, key: str) -> bool:
        return bool(self._controllers.group(key))

    def nodes(self, key: str | None = None) -> list[NodeStatus]:
        if self.deleted or not self._ready:
            return []
        with self._lock:
            self._settle()  # A role may have been deleted.
            return [node.status for node in self._controllers.nodes() if key in (None, node.status.key)]

    def set_fargate_profiles(self, profiles: Iterable[FargateProfile]) -> None:
        with self._changing(workloads_changed=True):
            self._controllers.on_demand.profiles = tuple(profiles)

    def set_auto_mode(self, node_role: Principal | None, node_pools: Sequence[str], enabled: bool) -> None:
        with self._changing(workloads_changed=True):
            self._controllers.on_demand.auto_role = node_role
            self._controllers.on_demand.auto_pools = sorted(node_pools) if enabled else ()

    # Add-ons

    def install_addon(self, name: str, version: str, configuration: Json | None = None) -> None:
        with self._changing(workloads_changed=True):
            self._addons.install(name, version, configuration or {})

    def remove_addon(self, name: str, preserve: bool = False) -> None:
        with self._changing(workloads_changed=True):
            self._addons.remove(name, preserve)

    def has_self_managed(self, name: str) -> bool:
        return name in self._addons.self_managed

    def addon_health(self, name: str) -> AddonHealth:
        self.wait_ready()
        return self._addons.health(name)

    # The controllers

    @property
    def _target(self) -> Target:
        is_ipv6 = ":" in self.settings.service_cidr
        prefixes = is_ipv6 or self._controllers.delegates_prefixes
        return Target(self.settings, self.endpoint, self.ca_data, prefixes)

    @contextmanager
    def _changing(self, workloads_changed: bool = False) -> Iterator[None]:
        self.wait_ready()
        with self._lock:
            yield
            self._settle(workloads_changed)

    def _settle(self, workloads_changed: bool = False) -> None:
        self._controllers.settle(self._authenticator, self._target, workloads_changed)
