"""Where pulumi-aws names something otherwise than its rules would."""

# The prefixes that Terraform uses for a module, when they are not only the module's name.
MODULES = {
    "amp": ("prometheus",),
    "cfg": ("config", "config_config", "config_configuration"),
    "cloudcontrol": ("cloudcontrolapi",),
    "costexplorer": ("ce",),
    "directconnect": ("dx",),
    "ec2": ("", "vpc"),
    "ec2transitgateway": ("ec2",),
    "elb": ("",),
    "index": ("",),
    "macie": ("macie2",),
    "opensearchingest": ("osis",),
    "rds": ("db",),
    "resourceexplorer": ("resourceexplorer2",),
    "route53recoverycontrol": ("route53recoverycontrolconfig",),
    "serverlessrepository": ("serverlessapplicationrepository",),
    "sqs": ("sqs_queue",),
}

# `module.Member` of a resource, or of a function without its `get`.
MEMBERS = {
    "alb.LoadBalancer": "aws_alb",
    "apigateway.Key": "aws_api_gateway_api_key",
    "apigateway.Response": "aws_api_gateway_gateway_response",
    "autoscaling.AmiIds": "aws_autoscaling_groups",
    "autoscaling.Tag": "aws_autoscaling_group_tag",
    "cloudtrail.Trail": "aws_cloudtrail",
    "codeartifact.DomainPermissions": "aws_codeartifact_domain_permissions_policy",
    "codedeploy.Application": "aws_codedeploy_app",
    "codepipeline.Pipeline": "aws_codepipeline",
    "cognito.IdentityPoolRoleAttachment": "aws_cognito_identity_pool_roles_attachment",
    "ebs.EbsVolumes": "aws_ebs_volumes",
    "ec2.DedicatedHost": "aws_ec2_host",
    "ec2.ElasticIp": "aws_eip",
    "ec2.NetworkInterfaceSecurityGroupAttachment": "aws_network_interface_sg_attachment",
    "ec2.SecurityGroupAssociation": "aws_vpc_endpoint_security_group_association",
    "ec2.VpcEndpointServiceAllowedPrinciple": "aws_vpc_endpoint_service_allowed_principal",
    "elb.LoadBalancer": "aws_elb",
    "iam.SshKey": "aws_iam_user_ssh_key",
    "lb.Lbs": "aws_lbs",
    "lb.LoadBalancer": "aws_lb",
    "rds.InstanceDesiredState": "aws_rds_instance_state",
    "rds.RoleAssociation": "aws_db_instance_role_association",
    "s3.AnalyticsConfiguration": "aws_s3_bucket_analytics_configuration",
    "s3.BucketObjectv2": "aws_s3_object",
    "s3.BucketReplicationConfig": "aws_s3_bucket_replication_configuration",
    "s3.CanonicalUserId": "aws_canonical_user_id",
    "s3.Inventory": "aws_s3_bucket_inventory",
    "ses.MailFrom": "aws_ses_domain_mail_from",
    "sns.DataProtectionPolicy": "aws_sns_topic_data_protection_policy",
}

# Top-level properties: for a Terraform type, each attribute's name in Pulumi.
PROPERTIES = {
    "aws_cloudwatch_log_subscription_filter": {"log_group_name": "logGroup"},
    "aws_cloudwatch_metric_alarm": {"alarm_name": "name"},
    "aws_lambda_function": {"filename": "code", "function_name": "name"},
    "aws_lambda_layer_version": {"filename": "code"},
    "aws_lambda_permission": {"function_name": "function"},
    "aws_s3_bucket_website_configuration": {"routing_rule": "routingRuleDetails"},
    "aws_sns_topic_subscription": {"topic_arn": "topic"},
}
