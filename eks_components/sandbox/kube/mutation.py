"""An admission webhook that the sandbox itself serves, to edit objects as they are created."""

import base64
import json
from collections.abc import Callable, Mapping
from functools import partial

from eks_components.sandbox.kube.api import Api
from eks_components.sandbox.kube.certificates import Certificates
from eks_components.sandbox.kube.model import Json
from eks_components.sandbox.loopback import JsonCall, TlsServer

Edit = Callable[[Json], list[Json]]
"""From an admission request to a JSON patch. It must take no lock: the object's maker may hold it."""


class Mutation(TlsServer):
    def __init__(self, certificates: Certificates, edit: Edit) -> None:
        self._authority = base64.b64encode(certificates.ca.read_bytes()).decode()
        super().__init__(partial(JsonCall, partial(_reviewed, edit)), certificates.server)

    def register(self, api: Api, name: str, resources: Mapping[str, list[str]]) -> None:
        """`resources` are by API group. The API server takes a moment to learn of a webhook."""
        rule = {"apiVersions": ["v1"], "operations": ["CREATE"]}
        webhook = {
            "name": name,
            "admissionReviewVersions": ["v1"],
            "clientConfig": {"url": f"https://{self.address}", "caBundle": self._authority},
            "rules": [rule | {"apiGroups": [group], "resources": own} for group, own in resources.items()],
            "sideEffects": "None",
            "timeoutSeconds": 30,
        }
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"}
        api.apply(kind | {"metadata": {"name": name}, "webhooks": [webhook]}, "eks")


def _reviewed(edit: Edit, review: Json) -> Json:
    request = review.pop("request")
    patch = base64.b64encode(json.dumps(edit(request)).encode()).decode()
    response = {"uid": request["uid"], "allowed": True, "patchType": "JSONPatch", "patch": patch}
    return review | {"response": response}
