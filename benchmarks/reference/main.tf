# The cluster of reference.yaml in terraform-aws-eks 21.

variable "system_instance_type" {
  default = "m6i.large"
}

locals {
  policies = "arn:aws:eks::aws:cluster-access-policy"
}

module "eks" {
  source = "../eks"

  name               = "demo"
  kubernetes_version = "1.34"
  tags               = { env = "lab" }
  vpc_id             = "vpc-0a1b2c3d4e5f60001"
  subnet_ids         = ["subnet-0a1b2c3d4e5f60001", "subnet-0a1b2c3d4e5f60002", "subnet-0a1b2c3d4e5f60003"]

  # As the library does by default.
  authentication_mode                      = "API"
  enable_cluster_creator_admin_permissions = true
  include_oidc_root_ca_thumbprint          = false
  addons                                   = { coredns = {}, kube-proxy = {}, vpc-cni = { before_compute = true } }

  # By default the module sleeps for 30 s here, which would swamp the rest in a cloud that answers at once.
  dataplane_wait_duration = "0s"

  access_entries = {
    admin = {
      principal_arn = "arn:aws:iam::123456789012:role/admin"
      policy_associations = {
        admin = { policy_arn = "${local.policies}/AmazonEKSClusterAdminPolicy", access_scope = { type = "cluster" } }
      }
    }
    dev = {
      principal_arn = "arn:aws:iam::123456789012:role/dev"
      policy_associations = {
        view = { policy_arn = "${local.policies}/AmazonEKSViewPolicy", access_scope = { type = "namespace", namespaces = ["apps"] } }
      }
    }
  }

  eks_managed_node_groups = {
    system = { instance_types = [var.system_instance_type], min_size = 2, desired_size = 2, max_size = 4 }
    batch = {
      ami_type       = "AL2023_ARM_64_STANDARD"
      instance_types = ["m7g.large"]
      capacity_type  = "SPOT"
      min_size       = 0
      desired_size   = 1
      max_size       = 10
      labels         = { workload = "batch" }
      taints         = { batch = { key = "batch", value = "true", effect = "NO_SCHEDULE" } }
    }
  }
}
