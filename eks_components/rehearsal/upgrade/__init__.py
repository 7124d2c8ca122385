"""The path to a later Kubernetes version, and all that stands in its way. It needs no sandbox."""
