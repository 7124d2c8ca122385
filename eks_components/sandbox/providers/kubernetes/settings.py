"""The provider's settings, and when a change to them means another cluster."""

import json
from typing import Any

from eks_components.sandbox.providers.kubernetes.kubeconfig import active_context
from eks_components.sandbox.providers.plugin import (
    Diff,
    Engine,
    InvalidInputs,
    ProviderError,
    changed_settings,
)
from eks_components.sandbox.providers.values import Properties, has_unknowns

_ENV = {
    "deleteUnreachable": "PULUMI_K8S_DELETE_UNREACHABLE",
    "enableConfigMapMutable": "PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE",
    "enablePatchForce": "PULUMI_K8S_ENABLE_PATCH_FORCE",
    "enableSecretMutable": "PULUMI_K8S_ENABLE_SECRET_MUTABLE",
    "skipUpdateUnreachable": "PULUMI_K8S_SKIP_UPDATE_UNREACHABLE",
    "upsertExistingObjects": "PULUMI_K8S_UPSERT_EXISTING_OBJECTS",
}
_TARGET = {"kubeconfig", "context", "cluster"}


def enabled(settings: Properties, name: str, engine: Engine) -> bool:
    return settings.get(name, engine.env.get(_ENV[name])) in (True, "true")


def check(settings: Properties, engine: Engine) -> None:
    of_stack = json.loads(engine.env.get("PULUMI_CONFIG") or "{}")
    if settings.get("strictMode", of_stack.get("strictMode")) in (True, "true"):
        for name in ("kubeconfig", "context"):
            if not settings.get(name):
                raise InvalidInputs(((name,), f'strict mode requires Provider "{name}" argument'))
    if settings.get("renderYamlToDirectory"):
        raise _refusal("renderYamlToDirectory", "the sandbox cannot render manifests")
    if settings.get("enableServerSideApply") in (False, "false"):
        raise _refusal("enableServerSideApply", "the sandbox has only server-side apply")


def _refusal(name: str, reason: str) -> InvalidInputs:
    return InvalidInputs(((name,), f"{reason}. Leave it out."))


def diff(old: Properties, new: Properties, engine: Engine) -> Diff:
    """Replacing the provider replaces every resource that it manages."""
    if old.get("clusterIdentifier") and new.get("clusterIdentifier"):
        return changed_settings(old, new, {"clusterIdentifier"})
    unknown = has_unknowns([new.get(key) for key in _TARGET])
    may_move = unknown or _cluster(old, engine) != _cluster(new, engine)
    return changed_settings(old, new, _TARGET if may_move else set())


def _cluster(settings: Properties, engine: Engine) -> Any:
    try:
        return active_context(settings, engine).cluster
    except ProviderError:
        return None
