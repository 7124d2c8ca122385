"""Controls a running cloud: credentials, seeding, faults, and what it has seen. A light import."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from eks_components.facts.regions import DEFAULT_REGION
from eks_components.sandbox import kubeconfig

DEFAULT_ACCOUNT = "123456789012"
DEPLOYER = "deployer"  # The name by which callers ask for the default role.
CONTROL_PATH = "/_control/"


class CloudError(Exception):
    """The cloud refused a control request."""


@dataclass(frozen=True)
class Cluster:
    name: str
    region: str
    arn: str
    status: str
    version: str
    endpoint: str
    certificate_authority: str
    admin_kubeconfig: str
    """The path of a kubeconfig that is never locked out and never slowed."""

    def write_kubeconfig(self, path: Path) -> None:
        """One that signs in with the environment's credentials."""
        kubeconfig.write(
            path,
            name=self.name,
            region=self.region,
            arn=self.arn,
            endpoint=self.endpoint,
            ca_data=self.certificate_authority,
        )


@dataclass(frozen=True)
class Node:
    cluster: str
    group: str
    kind: str
    instance_id: str
    instance_type: str
    image_id: str
    version: str
    ready: bool
    reason: str
    os: str | None
    labels: dict[str, str]
    taints: list[dict[str, str]]
    max_pods: int


@dataclass(frozen=True)
class RefusedEviction:
    cluster: str
    namespace: str
    pod: str
    budget: str
    """Empty if the API server named none, as for a pod that has two."""
    message: str
    by: str
    """`eks` in an update of a node group, or `client` for a caller of the endpoint."""


@dataclass(frozen=True)
class Call:
    index: int
    service: str
    action: str
    caller: str
    region: str
    mutating: bool
    resource: str
    error: str | None


@dataclass(frozen=True)
class Violation:
    invariant: str
    message: str

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Hold:
    """A pause on one call, during which a test can kill the caller."""

    client: "CloudClient"
    number: int

    def wait(self, timeout: float = 300) -> bool:
        """Whether the call arrived in time."""
        return bool(self.client.request("wait_for_hold", number=self.number, timeout=timeout))

    def release(self, proceed: bool = False) -> None:
        """Lets the call go. One held before its effect is dropped, unless `proceed`."""
        self.client.request("release_hold", number=self.number, proceed=proceed)


class CloudClient:
    """An `action` is like "eks:CreateNodegroup", or a glob. `match` is text in the call's parameters."""

    def __init__(self, url: str) -> None:
        self.url = url

    def request(self, operation: str, **arguments: Any) -> Any:
        connection = HTTPConnection(urlsplit(self.url).netloc)  # Unlike urllib, it ignores proxy settings.
        try:
            connection.request("POST", CONTROL_PATH + operation, json.dumps(arguments, default=str))
            response = connection.getresponse()
            result = json.load(response)
        finally:
            connection.close()
        if response.status != 200:
            raise CloudError(result)
        return result

    def credentials(self, role: str = DEPLOYER, region: str = DEFAULT_REGION) -> dict[str, str]:
        """Environment variables for a session of a role (name or ARN) or user (ARN), made on demand."""
        return dict(self.request("credentials", role=role, region=region))

    def role_arn(self, role: str = DEPLOYER, region: str = DEFAULT_REGION) -> str:
        return str(self.request("role_arn", role=role, region=region))

    def seed(self, spec: Mapping[str, Any], region: str = DEFAULT_REGION) -> list[str]:
        """Makes whatever `spec` only names, with exactly those ids, and lists what was new."""
        return list(self.request("seed", spec=spec, region=region))

    def name_zones(self, ids: Mapping[str, str], region: str = DEFAULT_REGION) -> None:
        """Makes these the region's first zones, as in some account. An id that is empty is made up."""
        self.request("name_zones", ids=ids, region=region)

    def wish_ids(self, action: str, ids: Mapping[str, str]) -> None:
        """The ids, by kind, for what the next such call makes: `CreateVpc` and `{"vpc": ID}`, say."""
        self.request("wish_ids", action=action, ids=ids)

    def clusters(self) -> list[Cluster]:
        """Oldest first."""
        return [Cluster(**item) for item in self.request("clusters")]

    def nodes(self) -> list[Node]:
        return [Node(**item) for item in self.request("nodes")]

    def settle(self) -> None:
        """Returns when each cluster's scheduler, controllers and nodes have done all that they can."""
        self.request("settle")

    def refused_evictions(self) -> list[RefusedEviction]:
        """The pods that are still there and whose eviction was refused since `begin_step`."""
        return [RefusedEviction(**item) for item in self.request("refused_evictions")]

    def autoscale(self, group: str, desired: int) -> None:
        """Acts as the autoscaler on the one group whose name is, or contains, `group`."""
        self.request("autoscale", group=group, desired=desired)

    def publish_ami(self) -> None:
        self.request("publish_ami")

    def publish_addon(self, name: str) -> None:
        self.request("publish_addon", name=name)

    def slow_endpoint(self, seconds: float) -> None:
        """Keeps callers of each Kubernetes endpoint waiting that long; 0 ends it.

        A cluster created later lets its callers in sooner if EKS writes aws-auth: they lose that race.
        """
        self.request("slow_endpoint", seconds=seconds)

    def delay_access(self, seconds: float) -> None:
        """How long a person's new access entry or policy takes to work."""
        self.request("delay_access", seconds=seconds)

    def call_from(self, address: str | None) -> None:
        """Puts the callers of Kubernetes endpoints at this public address. None gives them a route again."""
        self.request("call_from", address=address)

    def cut_endpoint(self, cut: bool = True) -> None:
        """Kubernetes endpoints drop their callers. EKS, the nodes and the admin's kubeconfig still get in."""
        self.request("cut_endpoint", cut=cut)

    def throttle(self, action: str = "*", times: int = 3) -> None:
        self.request("add_fault", kind="throttle", action=action, times=times)

    def fail(self, action: str, times: int = 1, match: str = "") -> None:
        self.request("add_fault", kind="deny", action=action, times=times, match=match)

    def fail_node_group(self, match: str = "", times: int = 1) -> None:
        self.request("add_fault", kind="node-group", times=times, match=match)

    def fail_upgrade(self, times: int = 1) -> None:
        self.request("add_fault", kind="upgrade", times=times)

    def hold(
        self, action: str, when: Literal["before", "after"] = "before", match: str = "", skip: int = 0
    ) -> Hold:
        return Hold(self, self.request("add_fault", kind=when, action=action, match=match, skip=skip))

    def clear_faults(self) -> None:
        self.request("clear_faults")

    def set_patience(self, seconds: float) -> None:
        """How long nothing must change before a wait that would time out on AWS fails here."""
        self.request("set_patience", seconds=seconds)

    def out_of_patience(self, waited: float) -> bool:
        """Whether a wait that has lasted so many seconds would, on AWS, run into its timeout."""
        return bool(self.request("out_of_patience", waited=waited))

    def journal(self, since: int = 0) -> list[Call]:
        return [Call(**item) for item in self.request("journal", since=since)]

    def iam_actions(self) -> list[str]:
        """The permissions that the calls so far would need."""
        return list(self.request("iam_actions"))

    def leftovers(self) -> list[str]:
        """All that exists and was neither seeded nor there by default."""
        return list(self.request("leftovers"))

    def begin_step(self) -> None:
        """Starts the period that `violations` judges."""
        self.request("begin_step")

    def violations(
        self, groups: Mapping[str, str] | None = None, destroying: bool = False
    ) -> list[Violation]:
        """The invariants broken since `begin_step`.

        A group or cluster that is gone by now counts as removed on purpose. Groups stand in for each other
        if their names agree but for the generated suffix, or if `groups` maps them to the same name.
        `destroying` is for a destroy that may have stopped half way.
        """
        found = self.request("violations", groups=groups or {}, destroying=destroying)
        return [Violation(**item) for item in found]
