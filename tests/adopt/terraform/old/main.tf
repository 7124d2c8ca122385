# The old shape: fixed names, aws-auth, and list-indexed self-managed groups that share one role.

terraform {
  required_providers {
    aws        = { source = "registry.terraform.io/hashicorp/aws" }
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

provider "aws" {
  default_tags {
    tags = { team = "core" }
  }
}

provider "kubernetes" {
  host                   = aws_eks_cluster.this.endpoint
  cluster_ca_certificate = base64decode(aws_eks_cluster.this.certificate_authority[0].data)
  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = ["eks", "get-token", "--cluster-name", aws_eks_cluster.this.name]
  }
}

locals {
  name    = "legacy"
  subnets = ["subnet-0000000000000000a", "subnet-0000000000000000b"]
  vpc     = "vpc-0000000000000000a"
  groups  = [{ name = "web", type = "m5.large" }, { name = "spot", type = "c5.large" }]
  trust = { for service in ["eks", "ec2", "eks-fargate-pods"] : service => jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Sid = "Trust", Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "${service}.amazonaws.com" } }]
  }) }
  user_data = { for name in ["web", "spot", "classic"] : name => base64encode(<<-SCRIPT
    #!/bin/bash
    echo "REGISTRY_PASSWORD=hunter2" >> /etc/environment
    /etc/eks/bootstrap.sh ${local.name} --apiserver-endpoint '${aws_eks_cluster.this.endpoint}' --b64-cluster-ca '${aws_eks_cluster.this.certificate_authority[0].data}' --kubelet-extra-args '--node-labels=pool=${name}'
  SCRIPT
  ) }
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/eks/optimized-ami/1.32/amazon-linux-2/recommended/image_id"
}

resource "aws_iam_role" "cluster" {
  name                  = "legacy-cluster"
  assume_role_policy    = local.trust["eks"]
  force_detach_policies = true
}

resource "aws_iam_role_policy_attachment" "cluster" {
  role       = aws_iam_role.cluster.name
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"
}

resource "aws_security_group" "cluster" {
  name        = "legacy-cluster"
  description = "EKS cluster security group."
  vpc_id      = local.vpc
}

resource "aws_security_group" "workers" {
  name        = "legacy-workers"
  description = "Security group for all nodes in the cluster."
  vpc_id      = local.vpc
  tags        = { "kubernetes.io/cluster/legacy" = "owned" }
}

resource "aws_security_group_rule" "cluster_from_workers" {
  type                     = "ingress"
  security_group_id        = aws_security_group.cluster.id
  source_security_group_id = aws_security_group.workers.id
  protocol                 = "tcp"
  from_port                = 443
  to_port                  = 443
}

resource "aws_security_group_rule" "workers_self" {
  description       = "Nodes talk to each other."
  type              = "ingress"
  security_group_id = aws_security_group.workers.id
  self              = true
  protocol          = "-1"
  from_port         = 0
  to_port           = 65535
}

resource "aws_security_group_rule" "workers_egress" {
  type              = "egress"
  security_group_id = aws_security_group.workers.id
  cidr_blocks       = ["0.0.0.0/0"]
  protocol          = "-1"
  from_port         = 0
  to_port           = 0
}

resource "aws_security_group_rule" "workers_offices" {
  type              = "ingress"
  security_group_id = aws_security_group.workers.id
  cidr_blocks       = ["10.1.0.0/16", "10.2.0.0/16"]
  protocol          = "tcp"
  from_port         = 22
  to_port           = 22
}

resource "aws_eks_cluster" "this" {
  name       = local.name
  version    = "1.32"
  role_arn   = aws_iam_role.cluster.arn
  depends_on = [aws_iam_role_policy_attachment.cluster]
  vpc_config {
    subnet_ids         = local.subnets
    security_group_ids = [aws_security_group.cluster.id]
  }
}

resource "aws_iam_role" "workers" {
  name               = "legacy-workers"
  assume_role_policy = local.trust["ec2"]
}

resource "aws_iam_role_policy_attachment" "workers" {
  count      = 3
  role       = aws_iam_role.workers.name
  policy_arn = "arn:aws:iam::aws:policy/${["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"][count.index]}"
}

resource "aws_iam_role_policy" "autoscaling" {
  name = "autoscaling"
  role = aws_iam_role.workers.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["autoscaling:SetDesiredCapacity"], Resource = "*" }]
  })
}

resource "aws_iam_instance_profile" "workers" {
  count = 3
  name  = "legacy-workers-${count.index}"
  role  = aws_iam_role.workers.name
}

resource "kubernetes_config_map_v1" "aws_auth" {
  metadata {
    name      = "aws-auth"
    namespace = "kube-system"
  }
  data = {
    mapRoles = yamlencode([
      { rolearn = aws_iam_role.workers.arn, username = "system:node:{{EC2PrivateDNSName}}", groups = ["system:bootstrappers", "system:nodes"] },
      { rolearn = "arn:aws:iam::111122223333:role/ops", username = "ops", groups = ["system:masters"] },
    ])
    mapAccounts = yamlencode(["000000000000"])
  }
}

resource "aws_launch_template" "workers" {
  count                  = length(local.groups)
  name                   = "legacy-${local.groups[count.index].name}"
  image_id               = data.aws_ssm_parameter.image.value
  instance_type          = local.groups[count.index].type
  user_data              = local.user_data[local.groups[count.index].name]
  vpc_security_group_ids = [aws_security_group.workers.id]
  ebs_optimized          = true
  iam_instance_profile {
    name = aws_iam_instance_profile.workers[count.index].name
  }
  credit_specification {
    cpu_credits = "standard"
  }
  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      volume_size = 100
      volume_type = "gp2"
    }
  }
}

resource "aws_launch_configuration" "classic" {
  name                 = "legacy-classic"
  image_id             = data.aws_ssm_parameter.image.value
  instance_type        = "m5.large"
  user_data_base64     = local.user_data["classic"]
  iam_instance_profile = aws_iam_instance_profile.workers[2].name
  security_groups      = [aws_security_group.workers.id]
}

resource "aws_autoscaling_group" "workers" {
  count                = 3
  name                 = "legacy-${count.index}"
  min_size             = 1
  desired_capacity     = 1
  max_size             = 3
  vpc_zone_identifier  = local.subnets
  suspended_processes  = ["AZRebalance"]
  launch_configuration = count.index == 2 ? aws_launch_configuration.classic.name : null
  depends_on           = [kubernetes_config_map_v1.aws_auth, aws_iam_role_policy_attachment.workers]

  dynamic "launch_template" {
    for_each = count.index == 0 ? [1] : []
    content {
      id      = aws_launch_template.workers[0].id
      version = "$Latest"
    }
  }
  dynamic "mixed_instances_policy" {
    for_each = count.index == 1 ? [1] : []
    content {
      instances_distribution {
        on_demand_percentage_above_base_capacity = 0
        spot_allocation_strategy                 = "lowest-price"
        spot_instance_pools                      = 10
      }
      launch_template {
        launch_template_specification {
          launch_template_id = aws_launch_template.workers[1].id
          version            = "$Latest"
        }
        override {
          instance_type = "c5.large"
        }
        override {
          instance_type = "c5a.large"
        }
      }
    }
  }
  tag {
    key                 = "kubernetes.io/cluster/legacy"
    value               = "owned"
    propagate_at_launch = true
  }
  tag {
    key                 = "Name"
    value               = "legacy-${count.index}"
    propagate_at_launch = true
  }
}

resource "aws_eks_node_group" "plain" {
  cluster_name    = aws_eks_cluster.this.name
  node_group_name = "plain"
  node_role_arn   = aws_iam_role.workers.arn
  subnet_ids      = local.subnets
  ami_type        = "AL2023_x86_64_STANDARD"
  instance_types  = ["t3.medium"]
  disk_size       = 30
  depends_on      = [kubernetes_config_map_v1.aws_auth, aws_iam_role_policy_attachment.workers]
  scaling_config {
    min_size     = 1
    desired_size = 1
    max_size     = 2
  }
}
