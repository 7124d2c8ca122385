"""Where pods run: node groups and Fargate profiles."""
