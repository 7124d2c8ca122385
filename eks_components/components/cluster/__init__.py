"""The control plane, with what must exist before it and who may use it."""
