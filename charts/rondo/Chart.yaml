apiVersion: v2
name: rondo
description: A Kubernetes operator for periodic jobs that wait for each other, and for jobs that never stop
type: application
version: 0.3.0
appVersion: "0.3.0"
# The CRDs validate with CEL rules, which are stable from this release on.
kubeVersion: ">=1.29.0-0"
keywords: [cron, scheduler, dependencies, backfill, operator]
