name: eks-components
description: Amazon EKS clusters, each described by the `cluster` key of its stack's config
runtime: python
main: stacks/
stackConfigDir: stacks
