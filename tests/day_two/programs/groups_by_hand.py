"""Groups with no Platform around them. With `exported`, they join the cluster of another stack."""

import pulumi

from eks_components import Addon, Cluster, ClusterRef, ManagedNodeGroup

config = pulumi.Config()
if exported := config.get_object("exported"):
    cluster = ClusterRef.from_export(exported)
else:
    cluster = Cluster("cluster", config.require_object("control_plane"))
    Addon("cni", cluster, "vpc-cni")
    pulumi.export("ref", cluster.ref.export())

for name, spec in config.require_object("groups").items():
    ManagedNodeGroup(name, cluster, {"desired_size": 1, **spec})
