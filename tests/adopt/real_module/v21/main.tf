# Release 21: a private endpoint, every kind of compute, Karpenter, and roles for pods of both kinds.

module "eks" {
  source = "../eks"

  name               = "twenty-one"
  kubernetes_version = "1.34"
  vpc_id             = "vpc-0000000000000000a"
  subnet_ids         = ["subnet-0000000000000000a", "subnet-0000000000000000b"]
  tags               = { env = "lab" }

  include_oidc_root_ca_thumbprint = false # The module would fetch it from AWS.
  dataplane_wait_duration         = "0s"

  enable_cluster_creator_admin_permissions = true

  addons = {
    coredns                = {}
    kube-proxy             = {}
    vpc-cni                = { before_compute = true }
    eks-pod-identity-agent = { before_compute = true }
    aws-ebs-csi-driver = {
      pod_identity_association = [{ role_arn = aws_iam_role.pods["ebs"].arn, service_account = "ebs-csi-controller-sa" }]
    }
  }

  security_group_additional_rules = {
    vpn = { protocol = "tcp", from_port = 443, to_port = 443, cidr_blocks = ["10.8.0.0/16", "10.9.0.0/16"] }
  }

  eks_managed_node_groups = {
    system = {
      instance_types = ["m6i.large"]
      desired_size   = 2
      cloudinit_pre_nodeadm = [{
        content_type = "application/node.eks.aws"
        content = yamlencode({
          apiVersion = "node.eks.aws/v1alpha1"
          kind       = "NodeConfig"
          spec       = { kubelet = { config = { maxPods = 110 } } }
        })
      }]
    }
    plain = { use_custom_launch_template = false, create_launch_template = false, disk_size = 40 }
    rocket = {
      ami_type       = "BOTTLEROCKET_x86_64"
      capacity_type  = "SPOT"
      instance_types = ["c6i.large", "c5.large"]
      taints         = { spot = { key = "spot", effect = "NO_SCHEDULE" } }
      block_device_mappings = {
        data = { device_name = "/dev/xvdb", ebs = { volume_size = 100, volume_type = "gp3", encrypted = true } }
      }
    }
  }

  self_managed_node_groups = {
    edge = { instance_type = "m6i.large", autoscaling_group_tags = { "k8s.io/cluster-autoscaler/enabled" = "true" } }
  }

  fargate_profiles = {
    jobs = { selectors = [{ namespace = "jobs" }] }
  }
}

module "karpenter" {
  source = "../eks/modules/karpenter"

  cluster_name = module.eks.cluster_name
}

resource "aws_iam_role" "pods" {
  for_each = toset(["ebs", "shop"])
  name     = "twenty-one-${each.key}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "ebs" {
  role       = aws_iam_role.pods["ebs"].name
  policy_arn = "arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"
}

resource "aws_iam_role_policy" "shop" {
  name = "orders"
  role = aws_iam_role.pods["shop"].name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sqs:SendMessage", Resource = aws_sqs_queue.orders.arn }]
  })
}

resource "aws_eks_pod_identity_association" "shop" {
  cluster_name    = module.eks.cluster_name
  namespace       = "shop"
  service_account = "checkout"
  role_arn        = aws_iam_role.pods["shop"].arn
}

resource "aws_iam_role" "reports" {
  name = "twenty-one-reports"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = module.eks.oidc_provider_arn }
      Condition = {
        StringEquals = {
          "${module.eks.oidc_provider}:sub" = "system:serviceaccount:jobs:reports"
          "${module.eks.oidc_provider}:aud" = "sts.amazonaws.com"
        }
      }
    }]
  })
}

resource "aws_iam_role_policy_attachment" "reports" {
  role       = aws_iam_role.reports.name
  policy_arn = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
}

# The application's own, which stays with Terraform.
resource "aws_sqs_queue" "orders" {
  name = "orders"
}
