"""What every component stands on: its base class, the `ClusterRef`, the wiring and the lookups."""
