"""Which pods this program gives to Fargate, and which it gives AWS permissions."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pulumi import Resource

from eks_components.components.core.outputs import refuse
from eks_components.spec import AddonIdentitySpec, SelectorSpec
from eks_components.spec.scheduling import USE_IRSA, takes_namespace


@dataclass(eq=False)
class Pods:
    fargate_rules: list[Resource] = field(default_factory=list)
    _selectors: list[SelectorSpec] = field(default_factory=list)
    _accounts: dict[tuple[str, str, str], str] = field(default_factory=dict)  # Who gave each its role.
    _namespaces: dict[str, str] = field(default_factory=dict)  # Who needs the agent in each.

    def on_fargate(self, namespace: str) -> bool:
        return takes_namespace(self._selectors, namespace)

    def selected(self, namespace: str, labels: Mapping[str, str]) -> bool:
        """Whether Fargate takes the pods with these labels."""
        return any(selector.covers(namespace, labels) for selector in self._selectors)

    def has_role(self, namespace: str, service_account: str) -> bool:
        return any(key[:2] == (namespace, service_account) for key in self._accounts)

    def add_selectors(self, selectors: list[SelectorSpec]) -> None:
        self._selectors += selectors
        self._check_agent()

    def add_identity(self, name: str, identity: AddonIdentitySpec, *, on_every_node: bool = False) -> None:
        key = (identity.namespace, identity.service_account, identity.mode)
        other = self._accounts.setdefault(key, name)
        if identity.mode != "pod_identity":
            return
        if other != name:
            refuse(
                name,
                f"{other} already gives {key[0]}/{key[1]} a role, and EKS allows one. Keep one of them: an "
                "add-on takes a role of yours as `identity`, and none with `default_role: false`.",
            )
        if not on_every_node:
            self._namespaces[identity.namespace] = name
            self._check_agent()

    def _check_agent(self) -> None:
        for namespace, name in self._namespaces.items():
            if self.on_fargate(namespace):
                reason = f"the pods of {namespace} run on Fargate, where Pod Identity does not work."
                refuse(name, f"{reason} {USE_IRSA}")
