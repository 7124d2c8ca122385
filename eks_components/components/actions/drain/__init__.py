"""The drain of node groups that go. docs/architecture.md says how its three resources work together."""
