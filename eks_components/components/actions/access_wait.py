"""The wait until the cluster lets the deployer in.

An access entry or policy takes some seconds to work. The Kubernetes plugin probes the cluster once, when it
is configured, and counts a refusal as final.

Stacks store the import path of the provider class: never move or rename it.
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pulumi import Input, Output, ResourceOptions, dynamic

from eks_components.components.actions.drain.memory import cluster_stays
from eks_components.components.props import Props, plain

ACCESS_SECONDS = 120.0
# For a stack that may never call the cluster. It must deploy from a machine with no route to it.
ROUTE_SECONDS = 10.0
_TOKEN_SECONDS = 60.0
_REQUEST_SECONDS = 5.0
_PAUSE_SECONDS = 0.25
_AGREEING = 3  # The endpoint has several servers, and each learns of an entry by itself.

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_MAY_DO_ANYTHING: Props = {
    "apiVersion": "authorization.k8s.io/v1",
    "kind": "SelfSubjectAccessReview",
    "spec": {"resourceAttributes": {"verb": "*", "group": "*", "resource": "*"}},
}


def wait_for_access(kubeconfig: str, *, admin: bool, seconds: float, route_seconds: float) -> str | None:
    """Ask until the caller is let in. Returns the refusal that outlasted `seconds`.

    With no token, or no answer for `route_seconds`, there is nothing to wait for: whatever does need the
    cluster says so in its own words.
    """
    import requests  # Only the provider's process pays for the import.

    config = json.loads(kubeconfig)
    cluster = config["clusters"][0]["cluster"]
    token = _token(config["users"][0]["user"]["exec"])
    if token is None:
        return None
    refusal, agreeing, start = None, 0, time.monotonic()
    with tempfile.TemporaryDirectory() as directory:
        authority = Path(directory, "ca.pem")
        authority.write_bytes(base64.b64decode(cluster["certificate-authority-data"]))
        while agreeing < _AGREEING:
            try:
                answer = requests.post(
                    cluster["server"] + _REVIEWS,
                    json=_MAY_DO_ANYTHING,
                    headers={"Authorization": f"Bearer {token}"},
                    verify=str(authority),
                    proxies={"https": cluster["proxy-url"]} if "proxy-url" in cluster else None,
                    timeout=_REQUEST_SECONDS,
                )
                if answer.ok and (not admin or answer.json()["status"]["allowed"]):
                    agreeing += 1
                    continue
                refusal = "it is not an admin" if answer.ok else f"{answer.status_code} {answer.reason}"
            except requests.RequestException:
                pass
            agreeing = 0
            if time.monotonic() - start > (seconds if refusal else route_seconds):
                return refusal
            time.sleep(_PAUSE_SECONDS)
    return None


def _token(login: Props) -> str | None:
    env = os.environ | {variable["name"]: variable["value"] for variable in login.get("env", [])}
    command = [login["command"], *login["args"]]
    try:
        done = subprocess.run(
            command, env=env, input=b"", capture_output=True, timeout=_TOKEN_SECONDS, check=True
        )
        return str(json.loads(done.stdout)["status"]["token"])
    except (OSError, subprocess.SubprocessError, ValueError, LookupError):
        return None


class AccessWaitProvider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def check(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        """Every `Cluster` has one, so this is how a removed group's drain learns that its cluster stays."""
        cluster_stays({"endpoint": plain(news["endpoint"])})
        return dynamic.CheckResult(news, [])

    def diff(self, _id: str, _olds: Props, _news: Props) -> dynamic.DiffResult:
        """Who runs the update decides `kubeconfig` and `expects`, and is no change."""
        return dynamic.DiffResult(
            changes=any(_olds.get(key) != _news.get(key) for key in ("endpoint", "way_in"))
        )

    def create(self, props: Props) -> dynamic.CreateResult:
        return dynamic.CreateResult("wait", self._wait(props))

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(self._wait(_news))

    def _wait(self, props: Props) -> Props:
        if props["expects"] != "nothing" and (
            refusal := wait_for_access(
                props["kubeconfig"],
                admin=props["expects"] == "admin",
                seconds=ACCESS_SECONDS,
                route_seconds=ACCESS_SECONDS if props["needs_route"] else ROUTE_SECONDS,
            )
        ):
            message = (
                f"After {ACCESS_SECONDS:.0f} seconds the cluster still refuses the kubeconfig: {refusal}."
            )
            print(f"warning: {message} Check whom `aws eks get-token` acts as.", file=sys.stderr, flush=True)
        return {"endpoint": props["endpoint"], "way_in": props["way_in"], "ended": True}


class AccessWait(dynamic.Resource, module="eks-components", name="AccessWait"):
    """Waits when it is made, and whenever `endpoint` or `way_in` changes. No preview or destroy does.

    `expects` is `admin`, `entry` or `nothing`. `ended` is unknown in the preview of an update that waits.
    """

    ended: Output[bool]

    def __init__(
        self,
        name: str,
        *,
        kubeconfig: Input[str],
        endpoint: Input[str],
        way_in: Input[str],
        expects: Input[str],
        needs_route: bool,
        opts: ResourceOptions,
    ) -> None:
        props = {
            "kubeconfig": kubeconfig,
            "endpoint": endpoint,
            "way_in": way_in,
            "expects": expects,
            "needs_route": needs_route,
            "ended": None,
        }
        super().__init__(AccessWaitProvider(), name, props, opts)
