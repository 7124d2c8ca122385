"""EKS's own evictions, and the record of all that were refused."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from http import HTTPStatus

from eks_components.sandbox.kube import pods
from eks_components.sandbox.kube.api import Api, ApiError, path_of
from eks_components.sandbox.kube.mirror import Mirror
from eks_components.sandbox.kube.model import Json, Refusal

REFUSED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.INTERNAL_SERVER_ERROR)

# The answer is JSON or protobuf, as the caller asked. The words are plain in both.
_CAUSE = re.compile(
    r"The disruption budget ([a-z0-9.-]+) (needs \d+ healthy pods and has \d+ currently|[a-z ]+)"
    r"|This pod has more than one PodDisruptionBudget"
)


@dataclass(frozen=True)
class Round:
    """What came of asking once for each pod."""

    evicted: int
    refused: list[Refusal]


class Evictions:
    def __init__(self, api: Api, all_pods: Mirror) -> None:
        self._api = api
        self._pods = all_pods
        self._refused: dict[str, Refusal] = {}  # By the pod's uid.

    def evict(self, doomed: Iterable[Json]) -> Round:
        evicted, refused = 0, []
        for pod in doomed:
            namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
            try:
                self._api.request("POST", f"{path_of(pod)}/eviction", eviction)
                evicted += 1
            except ApiError as error:
                if error.status != HTTPStatus.NOT_FOUND:
                    refused.append(_refusal(namespace, name, str(error), "eks"))
                    self._refused[pod["metadata"]["uid"]] = refused[-1]
        return Round(evicted, refused)

    def note(self, namespace: str, name: str, answer: bytes) -> None:
        """A client was refused."""
        if pod := self._pods.get(name, namespace):
            self._refused[pod["metadata"]["uid"]] = _refusal(
                namespace, name, answer.decode("latin-1"), "client"
            )

    def was_refused(self, namespace: str, name: str) -> bool:
        pod = self._pods.get(name, namespace)
        return pod is not None and pod["metadata"]["uid"] in self._refused

    def refused(self) -> list[Refusal]:
        """The last refusal for each pod that is still there."""
        staying = {pod["metadata"]["uid"] for pod in self._pods.all() if not pods.is_gone(pod)}
        found = [refusal for uid, refusal in list(self._refused.items()) if uid in staying]
        return sorted(found, key=lambda refusal: (refusal.namespace, refusal.pod))

    def forget(self) -> None:
        self._refused = {}


def _refusal(namespace: str, name: str, answer: str, by: str) -> Refusal:
    if cause := _CAUSE.search(answer):
        return Refusal(namespace, name, cause[1] or "", cause[0], by)
    return Refusal(namespace, name, "", "The API server refused the eviction", by)
