# Release 19: aws-auth alone, Amazon Linux 2, every kind of compute, and Karpenter and a driver with IRSA.

terraform {
  required_providers {
    aws        = { source = "hashicorp/aws", version = "~> 5.0" }
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 2.0" }
  }
}

provider "aws" {
  default_tags {
    tags = { team = "core" }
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

  cluster_name                   = "nineteen"
  cluster_version                = "1.32"
  cluster_endpoint_public_access = true
  vpc_id                         = "vpc-0000000000000000a"
  subnet_ids                     = ["subnet-0000000000000000a", "subnet-0000000000000000b"]
  tags                           = { env = "prod", "karpenter.sh/discovery" = "nineteen" }

  include_oidc_root_ca_thumbprint = false # The module would fetch it from AWS.
  dataplane_wait_duration         = "0s"

  cluster_addons = {
    coredns            = { most_recent = true, configuration_values = jsonencode({ replicaCount = 3 }) }
    kube-proxy         = {}
    vpc-cni            = { before_compute = true, configuration_values = jsonencode({ env = { ENABLE_PREFIX_DELEGATION = "true" } }) }
    aws-ebs-csi-driver = { service_account_role_arn = aws_iam_role.ebs.arn }
  }

  manage_aws_auth_configmap = true
  aws_auth_roles = [
    { rolearn = "arn:aws:iam::123456789012:role/ops", username = "ops", groups = ["system:masters"] },
    { rolearn = module.karpenter.role_arn, username = "system:node:{{EC2PrivateDNSName}}", groups = ["system:bootstrappers", "system:nodes"] },
  ]
  aws_auth_users    = [{ userarn = "arn:aws:iam::123456789012:user/ada", username = "ada", groups = ["viewers"] }]
  aws_auth_accounts = ["777777777777"]

  node_security_group_additional_rules = {
    all_between_nodes = { type = "ingress", protocol = "-1", from_port = 0, to_port = 0, self = true }
  }

  eks_managed_node_group_defaults = {
    ami_type                     = "AL2_x86_64"
    instance_types               = ["m5.large"]
    iam_role_additional_policies = { ssm = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore" }
  }
  eks_managed_node_groups = {
    general = {
      desired_size            = 2
      pre_bootstrap_user_data = "echo 'vm.max_map_count=262144' >> /etc/sysctl.conf\n"
      block_device_mappings = {
        root = { device_name = "/dev/xvda", ebs = { volume_size = 75, volume_type = "gp3", iops = 4000, encrypted = true } }
      }
    }
    spot = {
      capacity_type              = "SPOT"
      instance_types             = ["c5.large", "c5a.large"]
      use_custom_launch_template = false
      disk_size                  = 50
      labels                     = { pool = "spot" }
      taints                     = [{ key = "spot", value = "true", effect = "NO_SCHEDULE" }]
    }
  }

  self_managed_node_groups = {
    web = {
      instance_type          = "m5.large"
      bootstrap_extra_args   = "--kubelet-extra-args '--node-labels=pool=web --max-pods=58'"
      autoscaling_group_tags = { "k8s.io/cluster-autoscaler/enabled" = "true" }
    }
  }

  fargate_profiles = {
    jobs = { selectors = [{ namespace = "jobs", labels = { runs = "serverless" } }] }
  }
}

module "karpenter" {
  source = "../eks/modules/karpenter"

  cluster_name           = module.eks.cluster_name
  irsa_oidc_provider_arn = module.eks.oidc_provider_arn
}

resource "aws_iam_role" "ebs" {
  name = "nineteen-ebs"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = module.eks.oidc_provider_arn }
      Condition = { StringEquals = { "${module.eks.oidc_provider}:sub" = "system:serviceaccount:kube-system:ebs-csi-controller-sa" } }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "ebs" {
  role       = aws_iam_role.ebs.name
  policy_arn = "arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"
}
