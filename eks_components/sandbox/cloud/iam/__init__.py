"""Roles, policies, credentials and STS."""
