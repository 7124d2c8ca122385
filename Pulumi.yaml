name: eks-components
description: Amazon EKS clusters, each described by the `cluster` key of its stack's config
runtime:
  name: python
  options:
    toolchain: pip  # Or a lock file in a parent directory makes Pulumi run the guards on another Python.
main: stacks/
stackConfigDir: stacks
options:
  refresh: always  # A failed update leaves values in the state that AWS never took.
