# Runs one past day of ingest-orders, from examples/warehouse, two instances at a time and beside its live ones.
#
#   kubectl apply -f examples/warehouse -f examples/backfill.yaml
#   kubectl get backfill --watch
#   kubectl wait --for=condition=Complete backfill/first-of-march --timeout=1h
apiVersion: rondo.dev/v1alpha1
kind: Backfill
metadata:
  name: first-of-march
spec:
  scheduledJob: ingest-orders
  from: "2026-03-01T00:00:00Z"
  to: "2026-03-02T00:00:00Z" # left out
  reprocess: Failed # those that never ran, and those that did not succeed
  maxConcurrent: 2
