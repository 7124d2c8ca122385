"""The sandbox's AWS: moto and a model of EKS behind one loopback endpoint.

It runs as a process of its own; `client.CloudClient` controls it from outside.
"""
