"""Fargate's admission webhook: it hands each new pod that a profile selects to Fargate's own scheduler."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from eks_components.sandbox.errors import SandboxError
from eks_components.sandbox.kube.api import Api, ApiError
from eks_components.sandbox.kube.certificates import Certificates
from eks_components.sandbox.kube.control_plane import START_SECONDS
from eks_components.sandbox.kube.model import FargateProfile, Json
from eks_components.sandbox.kube.mutation import Mutation
from eks_components.sandbox.kube.nodes import COMPUTE_TYPE

PROFILE = "eks.amazonaws.com/fargate-profile"
SCHEDULER = "fargate-scheduler"

_WEBHOOK = "0500-amazon-eks-fargate-mutation.amazonaws.com"
_TAKEN = {"schedulerName": SCHEDULER, "priorityClassName": "system-node-critical", "priority": 2_000_001_000}
_TRIAL = {"metadata": {"name": "trial"}, "spec": {"containers": [{"name": "trial", "image": "none"}]}}


class Admission:
    """Registered with the first profile."""

    def __init__(self, api: Api, certificates: Certificates) -> None:
        self.profiles: Sequence[FargateProfile] = ()
        self._api = api
        self._certificates = certificates
        self._server: Mutation | None = None
        self._called = threading.Event()

    def set_profiles(self, profiles: Sequence[FargateProfile]) -> None:
        self.profiles = profiles
        if profiles and self._server is None:
            self._server = Mutation(self._certificates, self._patch_for)
            self._server.register(self._api, _WEBHOOK, {"": ["pods"]})
            self._wait_until_called()

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _patch_for(self, request: Json) -> list[Json]:
        self._called.set()
        pod = request["object"]
        name = self._profile_for(request["namespace"], pod["metadata"])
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

    def _wait_until_called(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self._called.wait(0.02):
            if time.monotonic() > deadline:
                raise SandboxError("The API server does not call Fargate's webhook.")
            with suppress(ApiError):
                self._api.request("POST", "/api/v1/namespaces/kube-system/pods?dryRun=All", _TRIAL)
