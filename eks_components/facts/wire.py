"""Markers in the values that Pulumi's engine sends and receives."""

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
"""Stands for a value that a preview does not know yet."""
