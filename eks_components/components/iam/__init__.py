"""Roles, their policies and their access entries."""
