"""The VPC, security groups, and who may reach the endpoint."""
