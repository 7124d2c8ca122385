# The new shape: name prefixes, access entries, add-ons, and a module for each managed group.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

locals {
  name    = "modern"
  subnets = ["subnet-0000000000000000a", "subnet-0000000000000000b"]
  vpc     = "vpc-0000000000000000a"
  tags    = { env = "lab" }
  trust = { for service in ["eks", "ec2", "eks-fargate-pods", "pods.eks"] : service => jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "${service}.amazonaws.com" } }]
  }) }
  roles = {
    cluster = { service = "eks", policies = ["AmazonEKSClusterPolicy"] }
    edge    = { service = "ec2", policies = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"] }
    general = { service = "ec2", policies = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"] }
    jobs    = { service = "eks-fargate-pods", policies = ["AmazonEKSFargatePodExecutionRolePolicy"] }
    reports = { service = "pods.eks", policies = ["AmazonS3ReadOnlyAccess"] }
  }
}

data "aws_caller_identity" "me" {}

data "aws_iam_session_context" "me" {
  arn = data.aws_caller_identity.me.arn
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id"
}

resource "aws_iam_role" "this" {
  for_each           = local.roles
  name_prefix        = "modern-${each.key}-"
  description        = "Role of ${each.key}"
  assume_role_policy = local.trust[each.value.service]
  tags               = local.tags
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each   = merge([for key, role in local.roles : { for policy in role.policies : "${key}/${policy}" => [key, policy] }]...)
  role       = aws_iam_role.this[each.value[0]].name
  policy_arn = "arn:aws:iam::aws:policy/${each.value[1]}"
}

resource "aws_kms_key" "this" {
  description             = "modern cluster encryption key"
  enable_key_rotation     = true
  deletion_window_in_days = 7
  tags                    = local.tags
}

resource "aws_kms_alias" "this" {
  name          = "alias/eks/modern"
  target_key_id = aws_kms_key.this.key_id
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "/aws/eks/modern/cluster"
  retention_in_days = 30
  tags              = local.tags
}

resource "aws_security_group" "this" {
  for_each    = { cluster = {}, node = { "kubernetes.io/cluster/modern" = "owned" } }
  name_prefix = "modern-${each.key}-"
  description = "EKS ${each.key} security group"
  vpc_id      = local.vpc
  tags        = merge(local.tags, each.value, { Name = "modern-${each.key}" })
}

resource "aws_vpc_security_group_ingress_rule" "api" {
  security_group_id            = aws_security_group.this["cluster"].id
  referenced_security_group_id = aws_security_group.this["node"].id
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 443
  tags                         = local.tags
}

resource "aws_vpc_security_group_egress_rule" "all" {
  security_group_id = aws_security_group.this["node"].id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "-1"
}

resource "aws_eks_cluster" "this" {
  name                          = local.name
  version                       = "1.33"
  role_arn                      = aws_iam_role.this["cluster"].arn
  enabled_cluster_log_types     = ["api", "audit"]
  bootstrap_self_managed_addons = false
  tags                          = merge(local.tags, { owner = "platform" })
  depends_on                    = [aws_iam_role_policy_attachment.this, aws_cloudwatch_log_group.this]
  access_config {
    authentication_mode                         = "API"
    bootstrap_cluster_creator_admin_permissions = false
  }
  encryption_config {
    resources = ["secrets"]
    provider {
      key_arn = aws_kms_key.this.arn
    }
  }
  vpc_config {
    subnet_ids              = local.subnets
    security_group_ids      = [aws_security_group.this["cluster"].id]
    endpoint_private_access = true
    endpoint_public_access  = false
  }
}

resource "aws_iam_openid_connect_provider" "this" {
  url            = aws_eks_cluster.this.identity[0].oidc[0].issuer
  client_id_list = ["sts.amazonaws.com"]
  tags           = local.tags
}

resource "aws_eks_access_entry" "admin" {
  cluster_name      = aws_eks_cluster.this.name
  principal_arn     = data.aws_iam_session_context.me.issuer_arn
  kubernetes_groups = ["platform"]
  tags              = local.tags
}

resource "aws_eks_access_policy_association" "admin" {
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = aws_eks_access_entry.admin.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
  access_scope {
    type = "cluster"
  }
}

resource "aws_eks_addon" "before_compute" {
  for_each     = toset(["vpc-cni", "eks-pod-identity-agent"])
  cluster_name = aws_eks_cluster.this.name
  addon_name   = each.key
  preserve     = true
  tags         = merge(local.tags, { api_key = "hunter2" })
}

resource "aws_eks_addon" "coredns" {
  cluster_name                = aws_eks_cluster.this.name
  addon_name                  = "coredns"
  configuration_values        = jsonencode({ replicaCount = 2, podAnnotations = { header = "Bearer hunter2" } })
  resolve_conflicts_on_update = "PRESERVE"
  tags                        = local.tags
  depends_on                  = [module.group]
}

module "group" {
  source            = "./group"
  for_each          = toset(["general"])
  name              = each.key
  cluster           = aws_eks_cluster.this.name
  role_arn          = aws_iam_role.this[each.key].arn
  subnet_ids        = local.subnets
  security_group_id = aws_security_group.this["node"].id
  tags              = local.tags
  depends_on        = [aws_eks_addon.before_compute]
}

resource "aws_iam_instance_profile" "edge" {
  name_prefix = "modern-edge-"
  role        = aws_iam_role.this["edge"].name
  tags        = local.tags
}

resource "aws_eks_access_entry" "edge" {
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = aws_iam_role.this["edge"].arn
  type          = "EC2_LINUX"
}

resource "aws_launch_template" "edge" {
  name_prefix            = "edge-"
  image_id               = data.aws_ssm_parameter.image.value
  instance_type          = "m6i.large"
  vpc_security_group_ids = [aws_security_group.this["node"].id]
  update_default_version = true
  tags                   = local.tags
  user_data = base64encode(yamlencode({
    apiVersion = "node.eks.aws/v1alpha1"
    kind       = "NodeConfig"
    spec = {
      cluster = {
        name                 = aws_eks_cluster.this.name
        apiServerEndpoint    = aws_eks_cluster.this.endpoint
        certificateAuthority = aws_eks_cluster.this.certificate_authority[0].data
        cidr                 = aws_eks_cluster.this.kubernetes_network_config[0].service_ipv4_cidr
      }
      kubelet = { flags = ["--node-labels=pool=edge", "--register-with-taints=edge=true:NoSchedule"] }
    }
  }))
  iam_instance_profile {
    arn = aws_iam_instance_profile.edge.arn
  }
}

resource "aws_autoscaling_group" "edge" {
  name_prefix         = "edge-"
  min_size            = 1
  desired_capacity    = 1
  max_size            = 3
  vpc_zone_identifier = local.subnets
  depends_on          = [aws_eks_access_entry.edge, aws_eks_addon.before_compute]
  launch_template {
    id      = aws_launch_template.edge.id
    version = aws_launch_template.edge.latest_version
  }
  dynamic "tag" {
    for_each = merge(local.tags, { "kubernetes.io/cluster/modern" = "owned" })
    content {
      key                 = tag.key
      value               = tag.value
      propagate_at_launch = true
    }
  }
}

resource "aws_eks_fargate_profile" "jobs" {
  cluster_name           = aws_eks_cluster.this.name
  fargate_profile_name   = "jobs"
  pod_execution_role_arn = aws_iam_role.this["jobs"].arn
  subnet_ids             = local.subnets
  tags                   = local.tags
  selector {
    namespace = "jobs"
    labels    = { runOn = "fargate" }
  }
}

resource "aws_eks_pod_identity_association" "reports" {
  cluster_name    = aws_eks_cluster.this.name
  namespace       = "apps"
  service_account = "reports"
  role_arn        = aws_iam_role.this["reports"].arn
  tags            = local.tags
}

resource "aws_ssm_parameter" "unrelated" {
  name  = "/shop/database/password"
  type  = "SecureString"
  value = "hunter2"
}
