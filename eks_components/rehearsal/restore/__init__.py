"""Rebuilding in a sandbox the cloud that a stack's state describes, so that a rehearsal can start from it."""
