"""Auto Scaling groups, whose instances become nodes."""
