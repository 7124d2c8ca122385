"""Manifests of small applications, in the namespace `shop`."""

import json

POOL = "pool"  # The node label by which a test puts an application on one group.


def _object(api_version, kind, name, spec):
    metadata = {"name": name, "namespace": "shop", "labels": {"app": name}}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def _pod_spec(pool=None, cpu="10m", selector=None, **more):
    container = {"name": "main", "image": "app", "resources": {"requests": {"cpu": cpu}}}
    chosen = ({POOL: pool} if pool else {}) | (selector or {})
    return {"containers": [container], "nodeSelector": chosen, **more}


def pod(name, **settings):
    return _object("v1", "Pod", name, _pod_spec(**settings))


def deployment(name, replicas=3, kind="Deployment", **settings):
    template = {"metadata": {"labels": {"app": name}}, "spec": _pod_spec(**settings)}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return _object("apps/v1", kind, name, spec | ({} if kind == "DaemonSet" else {"replicas": replicas}))


def stateful_set(name, replicas=1, **settings):
    """Each pod has a volume of a class that is not among the manifests."""
    item = deployment(name, replicas, "StatefulSet", **settings)
    size = {"requests": {"storage": "1Gi"}}
    claim = {"accessModes": ["ReadWriteOnce"], "storageClassName": "gp3", "resources": size}
    item["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
    return item


def budget(name, app=None, **limit):
    spec = {"selector": {"matchLabels": {"app": app or name}}, **(limit or {"maxUnavailable": 1})}
    return _object("policy/v1", "PodDisruptionBudget", name, spec)


def guarded(name, **settings):
    """Three replicas, of which two must stay."""
    return [deployment(name, **settings), budget(name, minAvailable=2)]


def on_pool(name, **settings):
    """The settings of a group that `pool=name` selects."""
    return {"labels": {POOL: name}, **settings}


def written(directory, *items):
    file = directory / "apps.json"
    file.write_text("\n".join(json.dumps(item) for item in items))
    return file


def verdicts(step):
    print(step)
    return {workload.name: workload.verdict for workload in step.workloads}
