"""Where every call that an API server makes ends, whatever address it is for.

This is the API server's proxy. It dials nothing. No container runs, so it answers a Service's webhook itself,
while one of the Service's pods is Ready.
"""

import base64
import json
import re
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from itertools import product
from typing import Any
from urllib.parse import urlencode

from cryptography import x509

from eks_components.sandbox.kube import pods
from eks_components.sandbox.kube.api import Api
from eks_components.sandbox.kube.certificates import Certificates
from eks_components.sandbox.kube.model import Json
from eks_components.sandbox.loopback import Handler, Server

_NLB_CLASS = "service.k8s.aws/nlb"

_SERVICE = re.compile(r"(?P<host>(?P<name>[a-z0-9-]+)\.(?P<namespace>[a-z0-9-]+)\.svc):\d+")


class Webhooks(Server):
    def __init__(self, api: Api, certificates: Certificates) -> None:
        self._api = api
        self._certificates = certificates
        super().__init__(partial(_Tunnel, self))

    @property
    def variables(self) -> dict[str, str]:
        """For the API server. Go sends all but loopback to the proxy, and looks up no name that it sends."""
        proxy = f"http://{self.address}"
        # A webhook with no `caBundle` is checked against the system's roots, so those are our CA.
        return {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "SSL_CERT_FILE": str(self._certificates.ca)}

    def refusal(self, namespace: str, name: str) -> str:
        """Why the Service cannot answer; empty if it can."""
        service = self._api.get(f"/api/v1/namespaces/{namespace}/services/{name}")
        if service is None:
            return f'service "{name}" not found'
        labels = ",".join(f"{key}={value}" for key, value in service["spec"].get("selector", {}).items())
        path = f"/api/v1/namespaces/{namespace}/pods?{urlencode({'labelSelector': labels})}"
        answers = labels and any(map(pods.serves, self._api.items(path)))
        return "" if answers else f'no endpoints available for service "{name}"'

    def tls_for(self, namespace: str, host: str) -> ssl.SSLContext:
        """With the certificate that the chart made for its pods, or else with one from the cluster's CA."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        for pem in self._key_pairs(namespace, host):
            with suppress(ssl.SSLError), tempfile.NamedTemporaryFile() as file:  # ssl reads only files.
                file.write(pem)
                file.flush()
                tls.load_cert_chain(file.name, password="")
                break
        return tls

    def _key_pairs(self, namespace: str, host: str) -> Iterator[bytes]:
        query = urlencode({"fieldSelector": "type!=helm.sh/release.v1"})
        for secret in self._api.items(f"/api/v1/namespaces/{namespace}/secrets?{query}"):
            texts = list(map(base64.b64decode, secret.get("data", {}).values()))
            certificates = [text for text in texts if host in _hosts_of(text)]
            yield from map(b"\n".join, product(certificates, (t for t in texts if b"PRIVATE KEY" in t)))
        yield self._certificates.for_host(host)


def _hosts_of(pem: bytes) -> list[str]:
    try:
        names = x509.load_pem_x509_certificate(pem).extensions.get_extension_for_class(
            x509.SubjectAlternativeName
        )
    except (ValueError, x509.ExtensionNotFound):
        return []
    return names.value.get_values_for_type(x509.DNSName)


class _Tunnel(Handler):
    def __init__(self, webhooks: Webhooks, *args: Any) -> None:
        self._webhooks = webhooks
        super().__init__(*args)

    def do_CONNECT(self) -> None:
        self.close_connection = True
        service = _SERVICE.fullmatch(self.path)
        if not service:
            self.send_error(HTTPStatus.FORBIDDEN, "The sandbox has no way out to the network")
        elif refusal := self._webhooks.refusal(service["namespace"], service["name"]):
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, refusal)  # The caller is shown these words.
        else:
            tls = self._webhooks.tls_for(service["namespace"], service["host"])
            self.send_response_only(HTTPStatus.OK)
            self.end_headers()
            with tls.wrap_socket(self.connection, server_side=True) as connection:
                _Review(connection, self.client_address, self.server)


class _Review(Handler):
    protocol_version = "HTTP/1.0"  # One call for each connection, so that each looks at the pods anew.

    def do_POST(self) -> None:
        review = json.loads(self.read_body())
        request = review.pop("request")
        if review["kind"] == "ConversionReview":
            objects = [item | {"apiVersion": request["desiredAPIVersion"]} for item in request["objects"]]
            answer: Json = {"convertedObjects": objects, "result": {"status": "Success"}}
        else:
            answer = {"allowed": True, **_mutation(self.path.partition("?")[0], request)}
        self.reply(
            HTTPStatus.OK, json.dumps(review | {"response": answer | {"uid": request["uid"]}}).encode()
        )


def _mutation(path: str, request: Json) -> Json:
    """The load balancer controller claims each new Service of its type. Other webhooks change nothing."""
    if (path, request["operation"]) != ("/mutate-v1-service", "CREATE"):
        return {}
    spec = request["object"].get("spec", {})
    if spec.get("type") != "LoadBalancer" or "loadBalancerClass" in spec:
        return {}
    patch = [{"op": "add", "path": "/spec/loadBalancerClass", "value": _NLB_CLASS}]
    return {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
