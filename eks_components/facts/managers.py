"""Kubernetes field managers that both the sandbox and its users know."""

REHEARSAL = "rehearsal"
"""Creates the workloads that a rehearsal is given."""
