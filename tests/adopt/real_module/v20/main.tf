# Release 20: access entries beside the aws-auth submodule, Karpenter with Pod Identity, and a VPC in the same state.

terraform {
  required_providers {
    aws        = { source = "hashicorp/aws", version = "~> 5.0" }
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 2.0" }
  }
}

provider "kubernetes" {
  host                   = module.eks.cluster_endpoint
  cluster_ca_certificate = base64decode(module.eks.cluster_certificate_authority_data)
  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = ["eks", "get-token", "--cluster-name", module.eks.cluster_name]
  }
}

module "eks" {
  source = "../eks"

  cluster_name                   = "twenty"
  cluster_version                = "1.33"
  cluster_endpoint_public_access = true
  cluster_upgrade_policy         = { support_type = "STANDARD" }
  vpc_id                         = aws_vpc.this.id
  subnet_ids                     = aws_route_table_association.private[*].subnet_id
  tags                           = { env = "staging" }
  node_security_group_tags       = { "karpenter.sh/discovery" = "twenty" }

  include_oidc_root_ca_thumbprint = false # The module would fetch it from AWS.
  dataplane_wait_duration         = "0s"

  enable_cluster_creator_admin_permissions = true
  access_entries = {
    dev = {
      principal_arn     = "arn:aws:iam::123456789012:role/dev"
      kubernetes_groups = ["developers"]
      policy_associations = {
        edit = {
          policy_arn   = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
          access_scope = { type = "namespace", namespaces = ["apps", "jobs"] }
        }
      }
    }
  }

  cluster_addons = { coredns = {}, kube-proxy = {}, vpc-cni = {}, eks-pod-identity-agent = {} }

  eks_managed_node_groups = {
    system = {
      ami_type       = "AL2023_x86_64_STANDARD"
      instance_types = ["m6i.large"]
      desired_size   = 2
      cloudinit_pre_nodeadm = [{
        content_type = "application/node.eks.aws"
        content = yamlencode({
          apiVersion = "node.eks.aws/v1alpha1"
          kind       = "NodeConfig"
          spec       = { kubelet = { config = { maxPods = 110, shutdownGracePeriod = "30s" } } }
        })
      }]
    }
    rocket = {
      ami_type             = "BOTTLEROCKET_ARM_64"
      instance_types       = ["m7g.large"]
      bootstrap_extra_args = "[settings.kernel]\nlockdown = \"integrity\"\n"
      node_repair_config   = { enabled = true }
    }
  }

  self_managed_node_groups = {
    mixed = {
      ami_type                   = "AL2023_x86_64_STANDARD"
      use_mixed_instances_policy = true
      mixed_instances_policy = {
        instances_distribution = { on_demand_percentage_above_base_capacity = 20, spot_allocation_strategy = "capacity-optimized" }
        override               = [{ instance_type = "m5.large" }, { instance_type = "m6i.large" }]
      }
    }
  }
}

module "aws_auth" {
  source = "../eks/modules/aws-auth"

  aws_auth_roles = concat(
    [{ rolearn = "arn:aws:iam::123456789012:role/ops", username = "ops", groups = ["system:masters"] }],
    [for group in module.eks.eks_managed_node_groups : {
      rolearn  = group.iam_role_arn
      username = "system:node:{{EC2PrivateDNSName}}"
      groups   = ["system:bootstrappers", "system:nodes"]
    }],
  )
  depends_on = [module.eks]
}

module "karpenter" {
  source = "../eks/modules/karpenter"

  cluster_name                      = module.eks.cluster_name
  enable_v1_permissions             = true
  create_pod_identity_association   = true
  node_iam_role_additional_policies = { ssm = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore" }
}
