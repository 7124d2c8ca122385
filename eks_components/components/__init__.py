"""The Pulumi components. A folder imports only those below it; docs/architecture.md lists the layers.

No `__init__.py` here imports anything: the engine loads `guards` and `actions` in a process of their own,
which must not pay for the provider SDKs.
"""
