"""Pulumi components for Amazon EKS."""
