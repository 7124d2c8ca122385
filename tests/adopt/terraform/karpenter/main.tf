# A small cluster with Karpenter's AWS side: two roles, a queue, and rules for some of the events.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

locals {
  subnets      = ["subnet-0000000000000000a", "subnet-0000000000000000b"]
  for_machines = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"]
  roles = {
    cluster    = { service = "eks", policies = ["AmazonEKSClusterPolicy"] }
    system     = { service = "ec2", policies = local.for_machines }
    launched   = { service = "ec2", policies = local.for_machines }
    controller = { service = "pods.eks", policies = [] }
  }
  events = {
    spot  = "EC2 Spot Instance Interruption Warning"
    state = "EC2 Instance State-change Notification"
  }
}

resource "aws_iam_role" "this" {
  for_each    = local.roles
  name_prefix = "elastic-${each.key}-"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "${each.value.service}.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each   = merge([for key, role in local.roles : { for policy in role.policies : "${key}/${policy}" => [key, policy] }]...)
  role       = aws_iam_role.this[each.value[0]].name
  policy_arn = "arn:aws:iam::aws:policy/${each.value[1]}"
}

resource "aws_eks_cluster" "this" {
  name       = "elastic"
  version    = "1.34"
  role_arn   = aws_iam_role.this["cluster"].arn
  depends_on = [aws_iam_role_policy_attachment.this]
  access_config {
    authentication_mode                         = "API"
    bootstrap_cluster_creator_admin_permissions = false
  }
  vpc_config {
    subnet_ids = local.subnets
  }
}

resource "aws_eks_addon" "agent" {
  cluster_name = aws_eks_cluster.this.name
  addon_name   = "eks-pod-identity-agent"
}

resource "aws_eks_node_group" "karpenter" {
  cluster_name           = aws_eks_cluster.this.name
  node_group_name_prefix = "karpenter-"
  node_role_arn          = aws_iam_role.this["system"].arn
  subnet_ids             = local.subnets
  scaling_config {
    min_size     = 2
    desired_size = 2
    max_size     = 2
  }
}

resource "aws_ec2_tag" "discovery" {
  for_each    = { a = local.subnets[0], b = local.subnets[1], group = aws_eks_cluster.this.vpc_config[0].cluster_security_group_id }
  resource_id = each.value
  key         = "karpenter.sh/discovery"
  value       = aws_eks_cluster.this.name
}

resource "aws_iam_policy" "controller" {
  name_prefix = "elastic-controller-"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = "ec2:RunInstances", Resource = "*", Condition = { StringLike = { "aws:RequestTag/karpenter.sh/nodepool" = "*" } } },
      { Effect = "Allow", Action = "iam:PassRole", Resource = aws_iam_role.this["launched"].arn },
      { Effect = "Allow", Action = ["sqs:ReceiveMessage", "sqs:DeleteMessage"], Resource = aws_sqs_queue.this.arn },
    ]
  })
}

resource "aws_iam_role_policy_attachment" "controller" {
  role       = aws_iam_role.this["controller"].name
  policy_arn = aws_iam_policy.controller.arn
}

resource "aws_eks_pod_identity_association" "controller" {
  cluster_name    = aws_eks_cluster.this.name
  namespace       = "scaling"
  service_account = "karpenter"
  role_arn        = aws_iam_role.this["controller"].arn
}

resource "aws_eks_access_entry" "launched" {
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = aws_iam_role.this["launched"].arn
  type          = "EC2_LINUX"
}

resource "aws_sqs_queue" "this" {
  name                      = "Karpenter-elastic"
  message_retention_seconds = 300
  sqs_managed_sse_enabled   = true
}

resource "aws_sqs_queue_policy" "this" {
  queue_url = aws_sqs_queue.this.url
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sqs:SendMessage", Resource = aws_sqs_queue.this.arn, Principal = { Service = "events.amazonaws.com" } }]
  })
}

resource "aws_cloudwatch_event_rule" "this" {
  for_each      = local.events
  name_prefix   = "elastic-${each.key}-"
  description   = "Tells Karpenter"
  event_pattern = jsonencode({ source = ["aws.ec2"], detail-type = [each.value] })
}

resource "aws_cloudwatch_event_target" "this" {
  for_each  = local.events
  rule      = aws_cloudwatch_event_rule.this[each.key].name
  target_id = "KarpenterInterruptionQueueTarget"
  arn       = aws_sqs_queue.this.arn
}
