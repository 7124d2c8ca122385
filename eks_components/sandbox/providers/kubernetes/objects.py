"""Creating, changing and deleting one object on a cluster."""

import time

from eks_components.sandbox.cloud.client import CloudClient
from eks_components.sandbox.providers.kubernetes import ownership, readiness
from eks_components.sandbox.providers.kubernetes.client import ApiError, Client
from eks_components.sandbox.providers.plugin import Engine, ProviderError
from eks_components.sandbox.providers.values import Properties, lookup

_CREATE_BACKOFF = (0.1, 0.2, 0.4, 0.8, 1.6)
_DELETE_TIMEOUT = 300
_READY_TIMEOUT = 600
_POLL_SECONDS = (0.05, 0.1, 0.2)
_LONGEST_POLL_SECONDS = 0.5
_PROPAGATION = {"orphan": "Orphan", "background": "Background"}
_REASONS = 3  # Of each kind, in an error.


def annotation(body: Properties, name: str) -> str | None:
    value = lookup(body, "metadata", "annotations", f"pulumi.com/{name}")
    return value if isinstance(value, str) else None


def identify(body: Properties) -> str:
    metadata = body.get("metadata", {})
    return "/".join(filter(None, (metadata.get("namespace"), metadata.get("name"))))


class Objects:
    def __init__(self, client: Client, engine: Engine, force: bool) -> None:
        self._client = client
        self._engine = engine
        self._force = force

    def get(self, body: Properties) -> Properties | None:
        try:
            return dict(self._client.request("GET", self._path(body)))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def create(self, body: Properties, manager: str | None, dry_run: bool) -> Properties:
        """With a manager this is an apply, which takes an existing object. Without, it collides with one."""
        for pause in () if dry_run else _CREATE_BACKOFF:
            try:
                return self._create(body, manager, dry_run)
            except ApiError as error:
                if error.status != 404:  # Its namespace or its definition may still be on the way.
                    raise
            self._engine.sleep(pause)
        return self._create(body, manager, dry_run)

    def _create(self, body: Properties, manager: str | None, dry_run: bool) -> Properties:
        if manager:
            return self.apply(body, manager, dry_run)
        query = _write_query(ownership.CREATOR, dry_run)
        return dict(self._client.request("POST", self._path(body, named=False), body, "json", **query))

    def apply(self, body: Properties, manager: str, dry_run: bool = False, force: bool = False) -> Properties:
        query = _write_query(manager, dry_run)
        if force or self._force or annotation(body, "patchForce") == "true":
            query["force"] = "true"
        try:
            return dict(self._client.request("PATCH", self._path(body), body, "apply-patch+yaml", **query))
        except ApiError as error:
            if error.reason != "Conflict":
                raise
            raise ApiError(409, f"Server-Side Apply field conflict detected. {error}", error.reason) from None

    def update(self, body: Properties, manager: str, dry_run: bool) -> Properties:
        live = self.get(body)
        entries = ownership.taken_over(live, manager) if live else None
        if entries and not dry_run:
            patch = [{"op": "replace", "path": "/metadata/managedFields", "value": entries}]
            self._client.request("PATCH", self._path(body), patch, "json-patch+json")
        # A dry run has not taken the fields over, and would conflict with the object's own create.
        return self.apply(body, manager, dry_run, force=dry_run and bool(entries))

    def release(self, body: Properties, manager: str) -> None:
        """Delete a patch: fields that only it owned are removed, and the object stays."""
        if live := self.get(body):
            self.apply(ownership.identity(live), manager)

    def when_ready(self, body: Properties, live: Properties, timeout: float) -> Properties:
        """The object once it is ready. `body` holds the annotations that say what to wait for."""
        if annotation(body, "skipAwait") == "true":
            return live
        rule = readiness.rule_for(live, annotation(body, "waitFor"))
        cloud, start = CloudClient(self._engine.env["AWS_ENDPOINT_URL"]), time.monotonic()
        limit, pauses = timeout or _timeout(body, _READY_TIMEOUT), iter(_POLL_SECONDS)
        while rule and (missing := rule(live, self.get)):
            waited = time.monotonic() - start
            if waited > limit or (not readiness.is_warming_up(live) and cloud.out_of_patience(waited)):
                reasons = [missing, *self._warnings(live), *self._waiting_pods(live)]
                raise ProviderError("timed out waiting to be Ready: " + "\n".join(reasons))
            self._engine.sleep(next(pauses, _LONGEST_POLL_SECONDS))
            if (newer := self.get(live)) is None:
                raise ProviderError("it was deleted before it was Ready")
            live = newer
        return live

    def _warnings(self, live: Properties) -> list[str]:
        path = self._client.kind("v1", "Event").path(live["metadata"].get("namespace"))
        selector = f"type=Warning,involvedObject.uid={live['metadata']['uid']}"
        events = self._client.request("GET", path, fieldSelector=selector)["items"]
        return [event["message"] for event in events[-_REASONS:]]

    def _waiting_pods(self, live: Properties) -> list[str]:
        labels = lookup(live, "spec", "selector", "matchLabels")
        if not labels:
            return []
        path = self._client.kind("v1", "Pod").path(live["metadata"].get("namespace"))
        selector = ",".join(f"{key}={value}" for key, value in labels.items())
        reasons = [
            f"[Pod {identify(pod)}]: {message}"
            for pod in self._client.request("GET", path, labelSelector=selector)["items"]
            if (message := readiness.condition(pod, "PodScheduled").get("message"))
        ]
        return reasons[:_REASONS]

    def delete(self, body: Properties, timeout: float) -> None:
        # Foreground, the real default, needs the garbage collector, which learns of a new kind only slowly.
        usual = "Foreground" if body["apiVersion"] in ("apps/v1", "batch/v1") else "Background"
        policy = _PROPAGATION.get((annotation(body, "deletionPropagationPolicy") or "").lower(), usual)
        try:
            self._client.request("DELETE", self._path(body), {"propagationPolicy": policy})
        except ApiError as error:
            if error.status != 404:
                raise
        deadline = time.monotonic() + (timeout or _timeout(body, _DELETE_TIMEOUT))
        while annotation(body, "skipAwait") != "true" and (live := self.get(body)):
            if time.monotonic() > deadline:
                finalizers = live["metadata"].get("finalizers", [])
                raise ProviderError(
                    f"timed out waiting for {identify(body)} to be deleted; finalizers: {finalizers}"
                )
            self._engine.sleep(0.2)

    def _path(self, body: Properties, named: bool = True) -> str:
        metadata = body.get("metadata", {})
        kind = self._client.kind(body["apiVersion"], body["kind"])
        return kind.path(metadata.get("namespace"), metadata["name"] if named else "")


def _timeout(body: Properties, default: float) -> float:
    try:
        return float(annotation(body, "timeoutSeconds") or 0) or default
    except ValueError:
        return default


def _write_query(manager: str, dry_run: bool) -> dict[str, str | None]:
    return {"fieldManager": manager, "dryRun": "All" if dry_run else None}
