# IPv6 pods and services, on both kinds of group, with a security group of the nodes' own.
config:
  aws:region: eu-west-1
  eks-components:cluster:
    name_prefix: ipv6
    version: "1.35"
    ip_family: ipv6
    network: {zones: 2}
    node_security_group:
      rules:
        web: {port: 8080, cidr: 10.0.0.0/16}
    node_group_defaults: {min_size: 1, desired_size: 1, max_size: 2}
    node_groups:
      managed: {}
      own: {kind: self_managed, os: bottlerocket}
