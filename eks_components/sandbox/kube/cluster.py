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

from eks_components.sandbox.kube import addons, aws_auth, namespaces, pods, tokens
from eks_components.sandbox.kube.api import ApiError, path_of
from eks_components.sandbox.kube.authenticator import Authenticator
from eks_components.sandbox.kube.aws_auth import AwsAuth
from eks_components.sandbox.kube.control_plane import ApiServer, Programs
from eks_components.sandbox.kube.gateway import Gateway, SlowEndpoint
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
from eks_components.sandbox.kube.nodes import Node, Target
from eks_components.sandbox.kube.on_demand import OnDemand
from eks_components.sandbox.kube.policies import Authorizer

_WORKLOADS = re.compile(r"/(daemonsets|deployments|statefulsets|pods|nodes)(/|$)")
_NAMESPACES = re.compile(r"/api/v1/namespaces(/[^/]+)?$")
_SYSTEM_CONFIG_MAPS = aws_auth.PATH.rpartition("/")[0]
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
        self.deleted = False
        self._identify = identify
        self._role_exists = role_exists
        self._lock = threading.RLock()
        self._authenticator = Authenticator(settings.auth_mode, settings.creator)
        self._settled_with = self._authenticator
        self._admin_token = secrets.token_urlsafe()
        self._slow = SlowEndpoint()
        self._groups: dict[str, dict[str, Node]] = {}
        self._on_demand = OnDemand()
        self._on_demand_nodes: list[Node] = []
        self._namespace_is_held = False
        self._cni: list[Json] = []
        self._addons: dict[str, list[Json]] = {}
        self._self_managed = set(addons.DEFAULTS if settings.bootstrap_addons else ())
        self._authorizer = Authorizer()
        self._server = ApiServer(programs, directory, settings.service_cidr, self._authorizer.url)
        self._api = self._server.api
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
        for name in sorted(self._self_managed):
            self._install(name, "default", {})
        self._settle(workloads_changed=True)

    @property
    def ready(self) -> bool:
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

    @property
    def target(self) -> Target:
        prefixes = ":" in self.settings.service_cidr or any(map(addons.delegates_prefixes, self._cni))
        return Target(self.settings, self.endpoint, self.ca_data, prefixes)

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
            if self.ready and not self.deleted:  # Before that there are no nodes to let in or lock out.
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

    def aws_auth(self) -> AwsAuth | None:
        return self._authenticator.aws_auth

    def authenticate(self, caller: Caller) -> Identity | None:
        machines = (group.get(caller.session_name) for group in list(self._groups.values()))
        private_dns = next((node.machine.private_dns for node in machines if node), None)
        return self._authenticator.authenticate(caller, private_dns)

    def is_admin(self, caller: Caller) -> bool:
        """Whether the caller may do anything, by a group, an access policy or a role binding."""
        identity = self.authenticate(caller)
        if identity is None:
            return False
        if "system:masters" in identity.groups or self._authorizer.grants(identity.policies, _ANYTHING):
            return True
        self.wait_ready()
        spec = {"user": identity.username, "groups": identity.groups, "resourceAttributes": _ANYTHING}
        review = self._api.request(
            "POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec}
        )
        return bool(review["status"]["allowed"])

    def admin_kubeconfig(self) -> Json:
        """A way in that does not depend on IAM, and that a slow endpoint does not delay."""
        cluster = {"server": self.endpoint, "certificate-authority-data": self.ca_data}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": "sandbox", "user": {"token": self._admin_token}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "sandbox"}}],
            "current-context": "sandbox",
        }

    def set_delay(self, seconds: float) -> None:
        """Hold every caller until `seconds` from now."""
        self._slow.delay(seconds)

    def hold(self, until_aws_auth: bool = True, timeout: float = 60) -> None:
        """Hold callers until EKS has written aws-auth, or for `timeout` seconds from the first request."""
        self._slow.hold(until_aws_auth, timeout)

    # For the gateway

    def admit(self, token: str) -> Identity | None:
        self.wait_ready()
        if token == self._admin_token:
            return Identity("sandbox-admin", ("system:masters",))
        self._slow.wait()
        caller = tokens.caller_of(token, self.settings.name, self._identify)
        return self.authenticate(caller) if caller else None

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
            old, new = dict(self._groups.get(key, {})), {}
            for machine in machines:
                node = old.pop(machine.instance_id, None) or Node(key, machine, self.target)
                node.machine = replace(node.machine, managed=machine.managed)
                new[machine.instance_id] = node
            self._groups[key] = new
            for node in old.values():
                node.withdraw(self._api)
        return [node.status for node in new.values()]

    def has_machines(self, key: str) -> bool:
        return bool(self._groups.get(key))

    def nodes(self, key: str | None = None) -> list[NodeStatus]:
        if self.deleted or not self.ready:
            return []
        with self._lock:
            self._settle()  # A role may have been deleted.
            return [node.status for node in self._nodes() if key in (None, node.status.key)]

    def set_fargate_profiles(self, profiles: Iterable[FargateProfile]) -> None:
        with self._changing(workloads_changed=True):
            self._on_demand.profiles = tuple(profiles)

    def set_auto_mode(
        self,
        node_role: Principal | None,
        node_pools: Sequence[str] = ("general-purpose", "system"),
        enabled: bool = True,
    ) -> None:
        with self._changing(workloads_changed=True):
            self._on_demand.auto_role = node_role
            self._on_demand.auto_pools = sorted(node_pools) if enabled else ()

    # Add-ons

    def install_addon(self, name: str, version: str, configuration: Json | None = None) -> None:
        with self._changing(workloads_changed=True):
            self._install(name, version, configuration or {})
            self._self_managed.discard(name)

    def _install(self, name: str, version: str, configuration: Json) -> None:
        self._addons[name] = addons.manifests(name, version, configuration, self.settings)
        for item in self._addons[name]:
            self._api.apply(item, "eks")

    def remove_addon(self, name: str, preserve: bool = False) -> None:
        with self._changing(workloads_changed=True):
            if preserve:
                self._self_managed.add(name)
                return
            for item in self._addons.pop(name, ()):
                self._api.delete(path_of(item))

    def has_self_managed(self, name: str) -> bool:
        return name in self._self_managed

    def addon_health(self, name: str) -> AddonHealth:
        self.wait_ready()
        for item in self._addons.get(name, ()):
            if item["kind"] == "Deployment":
                ready = (self._api.get(path_of(item)) or {}).get("status", {}).get("readyReplicas", 0)
                if ready < (wanted := item["spec"]["replicas"]):
                    what = f"{ready} of {wanted} pods of {item['metadata']['name']} are running"
                    return AddonHealth(False, f"{what}: no Ready node or Fargate profile takes the others")
        return AddonHealth(True)

    # The controllers

    @contextmanager
    def _changing(self, workloads_changed: bool = False) -> Iterator[None]:
        self.wait_ready()
        with self._lock:
            yield
            self._settle(workloads_changed)

    def _nodes(self) -> list[Node]:
        return [*(node for group in self._groups.values() for node in group.values()), *self._on_demand_nodes]

    def _settle(self, workloads_changed: bool = False) -> None:
        if workloads_changed:
            daemon_sets = self._api.items("/apis/apps/v1/daemonsets")
            self._cni = [item for item in daemon_sets if item["metadata"]["name"] in addons.CNI_PLUGINS]
            self._retire(self._on_demand.serves)
        changed = [self._update(node) for node in self._nodes()]
        access_changed = self._settled_with is not self._authenticator
        self._settled_with = self._authenticator
        # A pod that waits for Fargate or Auto Mode may be waiting for its role to be let in.
        if workloads_changed or any(changed) or (access_changed and self._on_demand.in_use):
            busy = pods.Pass(self._api, self._on_demand.profile_for, self._start_node).run()
            self._retire(lambda node: node.status.name in busy)

    def _update(self, node: Node) -> bool:
        role = node.machine.role
        node.update(self._authenticator, role is not None and self._role_exists(role), bool(self._cni))
        return node.publish(self._api)

    def _start_node(self, pod: Json) -> str | None:
        node = self._on_demand.node_for(pod, self.target)
        if node is None or not self._update(node):
            return None
        self._on_demand_nodes.append(node)
        return node.status.name

    def _retire(self, keep: Callable[[Node], bool]) -> None:
        for node in [node for node in self._on_demand_nodes if not keep(node)]:
            self._on_demand_nodes.remove(node)
            node.withdraw(self._api)
