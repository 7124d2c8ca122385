"""An eksctl ClusterConfig as a spec. Where the file is silent, eksctl's default is written out."""

from eks_components.adopt.eksctl.cluster import convert_cluster

__all__ = ["convert_cluster"]
