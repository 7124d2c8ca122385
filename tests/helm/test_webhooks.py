"""What the API server meets when it calls a webhook."""

import socket

import pytest

from tests.helm.site import deployment, eventually, thing, write_chart

pytestmark = pytest.mark.sandbox

HOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
MAPS = "/api/v1/namespaces/default/configmaps"
# As charts do it: a CA of its own, and the pods' certificate in a Secret.
OWN_CERTIFICATE = """
{{- $ca := genCA "ca" 1 }}{{ $own := genSignedCert "hook" nil (list "hook.default.svc") 1 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: hook}
data: {cert: {{ b64enc $own.Cert }}, key: {{ b64enc $own.Key }}}
---
{{ .Values.hook | toJson | replace "BUNDLE" (b64enc $ca.Cert) }}
"""


def webhook(name, **client):
    hook = {
        "name": f"{name}.example.test",
        "clientConfig": client,
        "rules": [
            {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["*"]}
        ],
        "objectSelector": {"matchLabels": {"hook": name}},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    return thing("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name, webhooks=[hook])


def refusal(site, hook):
    body = {"metadata": {"name": "probe", "labels": {"hook": hook}}}
    return site.create(f"{MAPS}?dryRun=All", body).get("message", "")


def test_the_api_server_dials_no_address_that_a_webhook_names(site):
    """Both addresses would lead to this test's own listener, were they dialled."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        alias = {"type": "ExternalName", "externalName": "localhost"}
        site.make("/api/v1/namespaces/default/services", thing("v1", "Service", "alias", spec=alias))
        site.make(HOOKS, webhook("url", url=f"https://0.0.0.0:{port}/"))
        site.make(HOOKS, webhook("alias", service={"namespace": "default", "name": "alias", "port": port}))
        assert "no way out" in eventually(lambda: refusal(site, "url"))
        assert "no endpoints available" in eventually(lambda: refusal(site, "alias"))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_webhook_answers_only_while_a_pod_of_its_service_is_ready(site, tmp_path):
    service = thing("v1", "Service", "hook", spec={"selector": {"app": "hook"}, "ports": [{"port": 443}]})
    chart = write_chart(tmp_path / "hook", hook=OWN_CERTIFICATE, pods=deployment("hook"), service=service)
    address = {"namespace": "default", "name": "hook"}
    site.make(HOOKS, webhook("no-bundle", service=address))
    state = site.install(chart=chart, values={"hook": webhook("own", service=address, caBundle="BUNDLE")})
    assert refusal(site, "own") == ""
    site.scale("hook", 0, "default")
    assert 'no endpoints available for service "hook"' in refusal(site, "own")
    site.scale("hook", 1, "default")
    site.delete("/api/v1/namespaces/default/secrets/hook")
    assert refusal(site, "no-bundle") == ""
    assert "unknown authority" in refusal(site, "own")
    site.uninstall(state)
    assert 'service "hook" not found' in refusal(site, "no-bundle")
