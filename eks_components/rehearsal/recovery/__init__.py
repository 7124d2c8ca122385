"""After Pulumi was killed: finding and deleting what AWS made and the state never learned of."""
