"""What the controllers in a cluster need from AWS."""
