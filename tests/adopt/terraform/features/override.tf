resource "aws_autoscaling_group" "edge" {
  warm_pool {
    max_group_prepared_capacity = 2
  }
}
