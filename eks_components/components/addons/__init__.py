"""The add-ons that EKS manages."""
