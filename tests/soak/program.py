"""`Platform`, with Python's collector off: two fifths of the SDKs' import go to it, and a run is short."""

import atexit
import gc
import os

import pulumi

import eks_components

gc.disable()
atexit.register(gc.freeze)

platform = eks_components.Platform("cluster", eks_components.load_spec(os.environ["SPEC_FILE"]))
pulumi.export("cluster_name", platform.name)
pulumi.export("kubeconfig", platform.kubeconfig)
