"""`Platform` from the stack's spec, and a Service. `without` takes a protection out, for a control."""

import os

import pulumi
import pulumi_kubernetes as k8s

from eks_components import Platform, load_spec
from eks_components.components.controllers.installation import Installation
from eks_components.components.core.base import child_of
from eks_components.components.core.locks import Barrier
from eks_components.components.core.ref import ClusterRef

config = pulumi.Config()
without = config.get("without")

if without == "clean-up":
    Installation.cleanup = lambda self, name, job, needs, *_: Barrier(
        f"{name}-{job}", needs, child_of(self._owner)
    )
if without == "generations":
    ClusterRef.per_generation = lambda self, name: name

platform = Platform("cluster", load_spec(os.environ["SPEC_FILE"]))

if config.get_bool("service"):
    k8s.core.v1.Service(
        "edge",
        metadata={"name": "edge", "namespace": "default"},
        spec={"type": "LoadBalancer", "ports": [{"port": 80}]},
        opts=pulumi.ResourceOptions(provider=platform.kubernetes_provider()),
    )
