"""Pure functions from settings to the text that AWS and Kubernetes are given."""
