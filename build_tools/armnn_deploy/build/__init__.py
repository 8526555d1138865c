"""The build of an application: its models, plan, pruning, proof and output folder."""
