terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

variable "name" {}
variable "cluster" {}
variable "role_arn" {}
variable "subnet_ids" {}
variable "security_group_id" {}
variable "tags" {}

resource "aws_launch_template" "this" {
  name_prefix            = "${var.name}-"
  description            = "Template of ${var.name}"
  vpc_security_group_ids = [var.security_group_id]
  update_default_version = true
  tags                   = var.tags
  user_data = base64encode(<<-MIME
    MIME-Version: 1.0
    Content-Type: multipart/mixed; boundary="B"

    --B
    Content-Type: text/x-shellscript

    #!/bin/bash
    echo "REGISTRY_PASSWORD=hunter2" >> /etc/environment
    --B--
  MIME
  )
  monitoring {
    enabled = false
  }
  enclave_options {
    enabled = false
  }
  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 2
  }
  dynamic "tag_specifications" {
    for_each = toset(["instance", "network-interface", "volume"])
    content {
      resource_type = tag_specifications.key
      tags          = merge(var.tags, { Name = var.name })
    }
  }
}

resource "aws_eks_node_group" "this" {
  cluster_name           = var.cluster
  node_group_name_prefix = "${var.name}-"
  node_role_arn          = var.role_arn
  subnet_ids             = var.subnet_ids
  ami_type               = "AL2023_x86_64_STANDARD"
  instance_types         = ["m6i.large"]
  labels                 = { tier = "web", token = "hunter2" }
  tags                   = merge(var.tags, { Name = var.name })
  launch_template {
    id      = aws_launch_template.this.id
    version = aws_launch_template.this.default_version
  }
  scaling_config {
    min_size     = 1
    desired_size = 2
    max_size     = 5
  }
  update_config {
    max_unavailable_percentage = 33
  }
}
