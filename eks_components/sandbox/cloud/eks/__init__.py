"""The EKS API."""
