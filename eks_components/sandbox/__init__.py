"""A local cloud in which `pulumi up` runs for real."""
