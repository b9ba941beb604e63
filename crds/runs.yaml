# Generated from operator/rondo/api by `python -m rondo.api.generate`. Change the models, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: runs.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: rondo.dev
  scope: Namespaced
  names:
    kind: Run
    listKind: RunList
    plural: runs
    singular: run
    categories:
    - rondo
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Pipeline
      type: string
      jsonPath: .spec.pipeline
    - name: Planned
      type: string
      jsonPath: .status.plannedTime
    - name: Trigger
      type: string
      jsonPath: .status.trigger
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Tasks
      type: string
      jsonPath: .status.progress
    - name: Healthy
      type: string
      jsonPath: .status.conditions[?(@.type=="Healthy")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    schema:
      openAPIV3Schema:
        description: One run of a Pipeline. Create one to start a manual run; the operator creates those of planned
          times.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            description: rondo.dev/v1alpha1
            type: string
          kind:
            description: Run
            type: string
          metadata:
            type: object
          spec:
            description: What to run. Only `cancel` and `ttlSecondsAfterFinished` may change.
            type: object
            required:
            - pipeline
            properties:
              pipeline:
                description: The Pipeline, in this namespace, to run.
                type: string
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
              parameters:
                description: Values in place of the defaults. Each task gets those that it declares.
                type: object
                additionalProperties:
                  type: string
                  maxLength: 256
                maxProperties: 20
              plannedTime:
                description: The time that its containers are told. Defaults to when the Run was created.
                type: string
                format: date-time
              cancel:
                description: Stop its tasks and start no others, apart from teardowns. A planned run heeds it only
                  as an edit.
                type: boolean
                default: false
              ttlSecondsAfterFinished:
                description: Delete the Run this long after it has ended. Without this, a Run that you create stays.
                type: integer
                format: int64
                maximum: 316224000
                minimum: 0
            x-kubernetes-validations:
            - message: 'pipeline is immutable: create a new Run'
              rule: 'has(self.pipeline) ? has(oldSelf.pipeline) && self.pipeline == oldSelf.pipeline : !has(oldSelf.pipeline)'
            - message: 'parameters is immutable: create a new Run'
              rule: 'has(self.parameters) ? has(oldSelf.parameters) && self.parameters == oldSelf.parameters : !has(oldSelf.parameters)'
            - message: 'plannedTime is immutable: create a new Run'
              rule: 'has(self.plannedTime) ? has(oldSelf.plannedTime) && self.plannedTime == oldSelf.plannedTime
                : !has(oldSelf.plannedTime)'
          status:
            description: How far it has come.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this status reflects.
                type: integer
                format: int64
              conditions:
                description: Complete once every task has succeeded or had no work, and Failed once it has ended
                  otherwise. Reconciling until it ends, and Stalled if it has failed. Healthy is False when a person
                  should look.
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
              phase:
                description: Where it stands. A repair opens an ended run again. One of Waiting, Queued, Running,
                  Succeeded, Failed, Cancelled, Skipped.
                type: string
              reason:
                description: Why, as one CamelCase word.
                type: string
              message:
                description: Why, for people.
                type: string
              trigger:
                description: What started it. One of schedule, manual, backfill.
                type: string
              plannedTime:
                description: The time that it stands for.
                type: string
                format: date-time
              startedAt:
                description: When its first task started.
                type: string
                format: date-time
              finishedAt:
                description: When it ended.
                type: string
                format: date-time
              late:
                description: A task of a scheduled run was unfinished after its `dueAfterSeconds`.
                type: boolean
              progress:
                description: Its tasks by state, in words.
                type: string
              counts:
                description: Its tasks by state.
                type: object
                properties:
                  succeeded:
                    description: Tasks that succeeded.
                    type: integer
                    format: int64
                  failed:
                    description: Tasks that failed.
                    type: integer
                    format: int64
                  cancelled:
                    description: Tasks that were cancelled.
                    type: integer
                    format: int64
                  skipped:
                    description: Tasks that were skipped.
                    type: integer
                    format: int64
                  running:
                    description: Tasks that have an unfinished Job.
                    type: integer
                    format: int64
                  queued:
                    description: Tasks that wait for their turn or for a retry.
                    type: integer
                    format: int64
                  waiting:
                    description: Tasks that wait for other tasks, for other jobs or for a mark.
                    type: integer
                    format: int64
                  unknown:
                    description: Tasks whose outcome is no longer on record.
                    type: integer
                    format: int64
                x-kubernetes-preserve-unknown-fields: true
              tasks:
                description: Its tasks, each after those that it waits for. While it is under way, this can be a
                  few seconds behind.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      description: The task.
                      type: string
                    state:
                      description: Where it stands. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                        Skipped.
                      type: string
                    reason:
                      description: Why, as one CamelCase word.
                      type: string
                    message:
                      description: Why, for people, if it has failed or waits for something outside the run.
                      type: string
                    try:
                      description: Its latest try.
                      type: integer
                      format: int64
                    startedAt:
                      description: When that try's Job was created.
                      type: string
                      format: date-time
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    outputs:
                      description: The values that it has handed on, each as the text that a variable gets.
                      type: object
                      additionalProperties:
                        type: string
                    lastStartedAt:
                      description: When it last started, if that was before a retry, a repair or a mark.
                      type: string
                      format: date-time
                    items:
                      description: How far its items came when it last ran, if it has `forEach`.
                      type: object
                      properties:
                        total:
                          description: How many items there are.
                          type: integer
                          format: int64
                        running:
                          description: How many have a pod that has been given its item.
                          type: integer
                          format: int64
                        succeeded:
                          description: How many have succeeded, in this try or an earlier one.
                          type: integer
                          format: int64
                        failed:
                          description: How many have failed.
                          type: integer
                          format: int64
                        skipped:
                          description: How many have exited with `skipExitCode`.
                          type: integer
                          format: int64
                        failures:
                          description: The first five that have failed.
                          type: array
                          items:
                            type: object
                            properties:
                              index:
                                description: Its place in the list, from 0.
                                type: integer
                                format: int64
                              item:
                                description: Its text, or the beginning of that.
                                type: string
                              reason:
                                description: Why it failed, as one CamelCase word.
                                type: string
                              message:
                                description: Why, for people.
                                type: string
                              exitCode:
                                description: The exit code of the container that failed.
                                type: integer
                                format: int64
                            x-kubernetes-preserve-unknown-fields: true
                        beganAt:
                          description: When the first of the tries began whose results these are.
                          type: string
                          format: date-time
                        changedAt:
                          description: When an item last started or ended.
                          type: string
                          format: date-time
                        digest:
                          description: A digest of the items and of the task's inputs. If that has changed, a retry
                            or a repair runs every item.
                          type: string
                        states:
                          description: How each item has ended, compressed.
                          type: string
                        outputs:
                          description: What the items have written, compressed, until all have succeeded. A full
                            status leaves this to the Run.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    round:
                      description: In a manual run, counts from 2 each time that a repair runs the task again.
                      type: integer
                      format: int64
                    blocked:
                      description: It waits for an instance outside the run that has failed.
                      type: boolean
                    stale:
                      description: A task before it has succeeded again since it started, or is stale itself.
                      type: boolean
                    onRerun:
                      description: In a manual run, what follows from that. One of Report, Rerun, Ignore.
                      type: string
                    repeated:
                      description: In a manual run, this round only brings back what a teardown has removed.
                      type: boolean
                  x-kubernetes-preserve-unknown-fields: true
              hasTurn:
                description: It is one of the runs that the Pipeline's `maxActiveRuns` allows.
                type: boolean
              turnSince:
                description: When it got that turn.
                type: string
                format: date-time
              openedAt:
                description: When it first got its turn, or did after its last repair. `runTimeoutSeconds` counts
                  from here.
                type: string
                format: date-time
              ending:
                description: Why its tasks are being stopped. One of Cancel, Timeout.
                type: string
              attempt:
                description: In a manual run, how the `attempt` of each task's instance begins.
                type: string
              parameters:
                description: The values of a manual run, if a repair has changed them.
                type: object
                additionalProperties:
                  type: string
              hasStale:
                description: Some of its tasks are stale.
                type: boolean
              staleUntil:
                description: Until when the stale tasks of a manual run make it unhealthy.
                type: string
                format: date-time
              repairedBy:
                description: Who asked for its last repair, and why.
                type: object
                properties:
                  by:
                    description: The user.
                    type: string
                  note:
                    description: What they said about it.
                    type: string
                x-kubernetes-preserve-unknown-fields: true
              lastHandledRequest:
                description: The last value of the `rondo.dev/request` annotation that was answered.
                type: string
              requests:
                description: The answers to the last few requests, newest first.
                type: array
                items:
                  type: object
                  properties:
                    id:
                      description: The id that the request carried.
                      type: string
                    accepted:
                      description: Whether it took effect.
                      type: boolean
                    message:
                      description: What was done, or why not.
                      type: string
                    count:
                      description: How many instances it changed, if it was about a range.
                      type: integer
                      format: int64
                    needsForce:
                      description: 'It was an approval out of turn, which would be accepted with `force: true`.'
                      type: boolean
                  x-kubernetes-preserve-unknown-fields: true
              answeredRequests:
                description: Short digests of the last 100 requests, so that one that a saved manifest brings back
                  does not act again.
                type: string
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-map-type: atomic
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name may have at most 63 characters: shorten it'
