"""The `aws` plugin: Pulumi's provider protocol in front of the real terraform-provider-aws."""
