"""The ComponentResources, one a file.

This file imports none of them: the engine loads `guards` in a process of its own, which must not
pay for the provider SDKs.
"""
