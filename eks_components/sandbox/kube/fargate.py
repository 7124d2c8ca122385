"""Fargate's admission webhook: it hands each new pod that a profile selects to Fargate's own scheduler."""

import base64
import json
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from http import HTTPStatus
from typing import Any

from eks_components.sandbox.errors import SandboxError
from eks_components.sandbox.kube.api import Api, ApiError
from eks_components.sandbox.kube.certificates import Certificates
from eks_components.sandbox.kube.control_plane import START_SECONDS
from eks_components.sandbox.kube.model import FargateProfile, Json
from eks_components.sandbox.kube.nodes import COMPUTE_TYPE
from eks_components.sandbox.loopback import Handler, TlsServer

PROFILE = "eks.amazonaws.com/fargate-profile"
SCHEDULER = "fargate-scheduler"

_WEBHOOK = "0500-amazon-eks-fargate-mutation.amazonaws.com"
_TAKEN = {"schedulerName": SCHEDULER, "priorityClassName": "system-node-critical", "priority": 2_000_001_000}
_TRIAL = {"metadata": {"name": "trial"}, "spec": {"containers": [{"name": "trial", "image": "none"}]}}


class Admission:
    """Registered with the first profile, so that other clusters' pods do not wait for it."""

    def __init__(self, api: Api, certificates: Certificates) -> None:
        self.profiles: Sequence[FargateProfile] = ()
        self._api = api
        self._certificates = certificates
        self._server: TlsServer | None = None
        self._called = threading.Event()

    def set_profiles(self, profiles: Sequence[FargateProfile]) -> None:
        self.profiles = profiles
        if profiles and self._server is None:
            self._server = TlsServer(partial(_Review, self), self._certificates.server)
            self._api.apply(self._configuration(self._server.address), "eks")
            self._wait_until_called()

    def close(self) -> None:
        if self._server:
            self._server.close()

    def patch_for(self, namespace: str, pod: Json) -> list[Json]:
        self._called.set()
        name = self._profile_for(namespace, pod["metadata"])
        if name is None or "nodeName" in pod["spec"]:
            return []
        changes = {f"/spec/{key}": value for key, value in _TAKEN.items()}
        changes["/metadata/labels"] = pod["metadata"].get("labels", {}) | {PROFILE: name}
        return [{"op": "add", "path": path, "value": value} for path, value in changes.items()]

    def _profile_for(self, namespace: str, metadata: Json) -> str | None:
        if metadata.get("annotations", {}).get(COMPUTE_TYPE) == "ec2":
            return None
        labels = metadata.get("labels", {})
        names = [
            profile.name
            for profile in self.profiles
            for selector in profile.selectors
            if fnmatchcase(namespace, selector.namespace)
            and all(
                any(fnmatchcase(k, key) and fnmatchcase(v, value) for k, v in labels.items())
                for key, value in selector.labels.items()
            )
        ]
        return labels[PROFILE] if labels.get(PROFILE) in names else min(names, default=None)

    def _configuration(self, address: str) -> Json:
        authority = base64.b64encode(self._certificates.ca.read_bytes()).decode()
        webhook = {
            "name": _WEBHOOK,
            "admissionReviewVersions": ["v1"],
            "clientConfig": {"url": f"https://{address}", "caBundle": authority},
            "rules": [
                {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
            ],
            "sideEffects": "None",
            "timeoutSeconds": 30,
        }
        return {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": _WEBHOOK},
            "webhooks": [webhook],
        }

    def _wait_until_called(self) -> None:
        """The API server takes a moment to learn of a webhook."""
        deadline = time.monotonic() + START_SECONDS
        while not self._called.wait(0.02):
            if time.monotonic() > deadline:
                raise SandboxError("The API server does not call Fargate's webhook.")
            with suppress(ApiError):
                self._api.request("POST", "/api/v1/namespaces/kube-system/pods?dryRun=All", _TRIAL)


class _Review(Handler):
    def __init__(self, admission: Admission, *args: Any) -> None:
        self._admission = admission
        super().__init__(*args)

    def do_POST(self) -> None:
        review = json.loads(self.read_body())
        request = review.pop("request")
        patch = json.dumps(self._admission.patch_for(request["namespace"], request["object"]))
        review["response"] = {
            "uid": request["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": base64.b64encode(patch.encode()).decode(),
        }
        self.reply(HTTPStatus.OK, json.dumps(review).encode())
