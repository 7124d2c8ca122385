"""A running cluster, and the Kubernetes adapter pointed at it, with no engine in between."""

import json
import time
from pathlib import Path

from eks_components.sandbox.providers.kubernetes.helm.release import RELEASE
from eks_components.sandbox.providers.kubernetes.plugin import KubernetesPlugin
from eks_components.sandbox.providers.plugin import Engine, Options, Urn

URN = Urn(RELEASE, "release")
REMOTE = {"repositoryOpts": {"repo": "https://127.0.0.1:1/charts"}}


def eventually(look, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.2)
    return found


def write_chart(directory, version="1.0.0", **templates):
    (directory / "templates").mkdir(parents=True, exist_ok=True)
    metadata = {"apiVersion": "v2", "name": directory.name, "version": version}
    (directory / "Chart.yaml").write_text(json.dumps(metadata))
    for name, text in templates.items():
        (directory / "templates" / f"{name}.yaml").write_text(
            text if isinstance(text, str) else json.dumps(text)
        )
    return str(directory)


def deployment(name, replicas=1, **pod):
    labels = {"app": name}
    template = {
        "metadata": {"labels": labels},
        "spec": {"containers": [{"name": "app", "image": "app"}], **pod},
    }
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return thing("apps/v1", "Deployment", name, spec=spec)


def thing(api_version, kind, name, annotations=None, **fields):
    metadata = {"name": name, "annotations": annotations or {}}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


class Site:
    def __init__(self, box, cluster):
        self.box, self.cluster, self.aws = box, cluster, cluster.aws
        own = next(item for item in box.cloud.clusters() if item.name == cluster.name)
        self.plugin = KubernetesPlugin("kubernetes", Engine(box.env, str(box.directory)))
        self.plugin.configure({"kubeconfig": Path(own.admin_kubeconfig).read_text()})
        self.get = cluster.kubernetes

    def check(self, old=None, **inputs):
        return self.plugin.check(URN, old.inputs if old else {}, inputs, b"")

    def install(self, **inputs):
        return self.plugin.create(URN, self.check(**inputs), Options())

    def upgrade(self, state, **inputs):
        return self.plugin.update(URN, state, self.check(state, **inputs), Options())

    def uninstall(self, state):
        self.plugin.delete(URN, state, Options())

    def create(self, path, body):
        """The object, or the server's refusal."""
        return self.cluster.kubernetes(path, "POST", body)

    def make(self, path, body):
        made = self.create(path, body)
        assert made["kind"] != "Status", made["message"]
        return f"{path}/{body['metadata']['name']}"

    def patch(self, path, **changes):
        assert self.cluster.kubernetes(path, "PATCH", changes)["kind"] != "Status"

    def delete(self, path):
        self.cluster.kubernetes(path, "DELETE")

    def is_gone(self, path):
        return self.get(path).get("reason") == "NotFound"

    def scale(self, name, replicas, namespace="kube-system"):
        path = f"/apis/apps/v1/namespaces/{namespace}/deployments/{name}"
        self.patch(path, spec={"replicas": replicas})
        eventually(lambda: self.get(path)["status"].get("readyReplicas", 0) == replicas)
