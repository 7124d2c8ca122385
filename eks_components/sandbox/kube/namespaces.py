"""The controller manager's work on namespaces: fit out a new one, and empty one that is being deleted.

Its own controller waits five seconds before it starts on a deletion, and has no flag against that.
"""

from collections.abc import Iterator

from eks_components.sandbox.kube.api import CONTROLLER_MANAGER, Api, ApiError


def settle(api: Api) -> bool:
    """Returns whether all is done: a finalizer can hold up a deletion."""
    accounts = api.items("/api/v1/serviceaccounts?fieldSelector=metadata.name=default")
    fitted, done = {account["metadata"]["namespace"] for account in accounts}, True
    for namespace in api.items("/api/v1/namespaces"):
        name = namespace["metadata"]["name"]
        if "deletionTimestamp" not in namespace["metadata"]:
            if name not in fitted:
                metadata = {"name": "default", "namespace": name}
                account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
                api.apply(account, CONTROLLER_MANAGER)
        elif _empty(api, name):
            namespace["spec"]["finalizers"] = []
            api.request("PUT", f"/api/v1/namespaces/{name}/finalize", namespace)
        else:
            done = False
    return done


def _empty(api: Api, namespace: str) -> bool:
    """Delete all that is in a namespace. An object with a finalizer stays, and so keeps the namespace."""
    emptied = True
    for root, plural in _namespaced_kinds(api):
        collection = f"{root}/namespaces/{namespace}/{plural}"
        for item in api.items(collection):
            if item["metadata"].get("deletionGracePeriodSeconds") != 0:
                api.delete(f"{collection}/{item['metadata']['name']}")
            emptied &= not item["metadata"].get("finalizers")
    return emptied


def _namespaced_kinds(api: Api) -> Iterator[tuple[str, str]]:
    groups = api.request("GET", "/apis")["groups"]
    for root in ["/api/v1", *(f"/apis/{group['preferredVersion']['groupVersion']}" for group in groups)]:
        try:
            kinds = api.request("GET", root)["resources"]
        except ApiError:  # An aggregated API: its server is a pod, and no pod runs.
            continue
        for kind in kinds:
            if kind["namespaced"] and {"list", "delete"} <= set(kind["verbs"]):
                yield root, kind["name"]
