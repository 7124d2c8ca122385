"""The parts of EC2 that moto lacks, or does not read back as AWS does."""
