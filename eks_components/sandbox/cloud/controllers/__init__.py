"""Models of the controllers that make things in AWS for a cluster's objects."""
