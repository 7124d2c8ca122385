"""Adapters that stand in for Pulumi's `aws` and `kubernetes` plugins, hosted by one daemon per sandbox."""
