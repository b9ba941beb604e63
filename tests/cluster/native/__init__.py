"""The provider for machines without Docker: Kubernetes' own binaries and containerd, in private namespaces.

cluster.py            the caller's side
  keeper.py           stays outside the namespaces, and clears up when the caller or the cluster ends
    isolation.py      furnishes the new namespaces
      supervisor.py   their first process: runs the components and relays the API's port
"""
