"""The `kubernetes` plugin: the behaviour of pulumi-kubernetes 4.34, against a real API server."""
