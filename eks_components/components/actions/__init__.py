"""Resources that call the cluster or AWS by themselves, never in a preview and always with a deadline.

Stacks store the import path of each provider class here: never move or rename one. They run in the guards'
process, so nothing here imports a provider SDK.
"""
