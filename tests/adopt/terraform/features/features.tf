# Joins the program `new`: a capability, an IRSA role with a policy of its own, and a lifecycle hook.

resource "aws_iam_role" "kro" {
  name = "modern-kro"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "capabilities.eks.amazonaws.com" } }]
  })
}

resource "aws_eks_capability" "kro" {
  cluster_name              = aws_eks_cluster.this.name
  capability_name           = "graphs"
  type                      = "KRO"
  role_arn                  = aws_iam_role.kro.arn
  delete_propagation_policy = "RETAIN"
  depends_on                = [aws_autoscaling_group.edge]
}

resource "aws_iam_role" "web" {
  name_prefix = "web-"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = aws_iam_openid_connect_provider.this.arn }
      Condition = { StringEquals = { "${trimprefix(aws_iam_openid_connect_provider.this.url, "https://")}:sub" = "system:serviceaccount:apps:web" } }
    }]
  })
}

resource "aws_iam_policy" "web" {
  name   = "web"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}

resource "aws_iam_role_policy_attachment" "web" {
  role       = aws_iam_role.web.name
  policy_arn = aws_iam_policy.web.arn
}

resource "aws_eks_pod_identity_association" "audits" {
  cluster_name         = aws_eks_cluster.this.name
  namespace            = "apps"
  service_account      = "audits"
  role_arn             = aws_iam_role.this["reports"].arn
  disable_session_tags = true
}

resource "aws_autoscaling_lifecycle_hook" "down" {
  name                   = "down"
  autoscaling_group_name = aws_autoscaling_group.edge.name
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = 30
  default_result         = "CONTINUE"
}
