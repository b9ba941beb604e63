"""Reading and watching a cluster, with the user's rights."""
