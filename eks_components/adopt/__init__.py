"""Specs from what other tools wrote: Terraform state, eksctl files and aws-auth ConfigMaps."""
