apiVersion: v2
name: hello
description: A web server behind an internal load balancer
version: 1.0.0
