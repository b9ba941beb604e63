# Generated from operator/rondo/api by `python -m rondo.api.generate`. Change the models, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pools.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: rondo.dev
  scope: Namespaced
  names:
    kind: Pool
    listKind: PoolList
    plural: pools
    singular: pool
    categories:
    - rondo
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Slots
      type: integer
      jsonPath: .spec.slots
    - name: Used
      type: integer
      jsonPath: .status.used
    - name: Queued
      type: integer
      jsonPath: .status.queued
    - name: Next
      type: string
      jsonPath: .status.next[0].scheduledJob
    - name: Healthy
      type: string
      jsonPath: .status.conditions[?(@.type=="Healthy")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.summary
      priority: 1
    schema:
      openAPIV3Schema:
        description: A limit on how many Jobs run at once, across the ScheduledJobs that name it.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            description: rondo.dev/v1alpha1
            type: string
          kind:
            description: Pool
            type: string
          metadata:
            type: object
          spec:
            description: How many slots there are.
            type: object
            required:
            - slots
            properties:
              slots:
                description: How many Jobs may run at once. 0 pauses the pool's jobs. Lowering it stops nothing
                  that runs.
                type: integer
                format: int64
                maximum: 10000
                minimum: 0
          status:
            description: Who holds them, and who is next.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this status reflects.
                type: integer
                format: int64
              conditions:
                description: Ready and Healthy. A full pool is no trouble.
                type: array
                items:
                  type: object
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: Whether it holds. One of True, False, Unknown.
                      type: string
                    reason:
                      description: Its cause, as one CamelCase word.
                      type: string
                    message:
                      description: Its cause, and any cure, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                      format: date-time
                    observedGeneration:
                      description: The generation of the spec that was judged.
                      type: integer
                      format: int64
                  x-kubernetes-preserve-unknown-fields: true
                  required:
                  - type
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              summary:
                description: One line on who holds the slots and who is next.
                type: string
              used:
                description: How many slots are held.
                type: integer
                format: int64
              queued:
                description: How many instances wait for nothing but a slot.
                type: integer
                format: int64
              holders:
                description: The first 50 holders of a slot.
                type: array
                items:
                  type: object
                  properties:
                    scheduledJob:
                      description: The ScheduledJob.
                      type: string
                    plannedTime:
                      description: The instance.
                      type: string
                      format: date-time
                    job:
                      description: Its Kubernetes Job, which may have gone while its pods stop.
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
              next:
                description: The first 10 of the queue, in the order in which they get a slot.
                type: array
                items:
                  type: object
                  properties:
                    scheduledJob:
                      description: The ScheduledJob.
                      type: string
                    plannedTime:
                      description: The instance.
                      type: string
                      format: date-time
                    priority:
                      description: The job's priority.
                      type: integer
                      format: int64
                    backfill:
                      description: Whether a Backfill asks for it, which puts it behind live and manual work of
                        its priority.
                      type: boolean
                  x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-map-type: atomic
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name may have at most 63 characters: shorten it'
