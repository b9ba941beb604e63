# Generated from operator/rondo/api by `python -m rondo.api.generate`. Change the models, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backfills.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: rondo.dev
  scope: Namespaced
  names:
    kind: Backfill
    listKind: BackfillList
    plural: backfills
    singular: backfill
    categories:
    - rondo
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Job
      type: string
      jsonPath: .spec.scheduledJob
    - name: Pipeline
      type: string
      jsonPath: .spec.pipeline
    - name: From
      type: string
      jsonPath: .spec.from
    - name: To
      type: string
      jsonPath: .spec.to
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Progress
      type: string
      jsonPath: .status.progress
    - name: Running
      type: integer
      jsonPath: .status.running
    - name: Failed
      type: integer
      jsonPath: .status.failed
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
        description: Runs the instances of a ScheduledJob or a Pipeline that are planned in a range of time, for
          the first time or again, and optionally those that depend on them.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            description: rondo.dev/v1alpha1
            type: string
          kind:
            description: Backfill
            type: string
          metadata:
            type: object
          spec:
            description: What to run. All fields but `suspend`, `maxConcurrent` and `ttlSecondsAfterFinished` are
              immutable.
            type: object
            required:
            - from
            - to
            properties:
              scheduledJob:
                description: The ScheduledJob, in this namespace, whose instances to run.
                type: string
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
              pipeline:
                description: 'In place of `scheduledJob`: the Pipeline, in this namespace, whose tasks to run.'
                type: string
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
              from:
                description: The first planned time to cover. It may lie outside the job's lifetime.
                type: string
                format: date-time
              to:
                description: The range ends just before this time, at most 3,660 days after `from`.
                type: string
                format: date-time
              ranges:
                description: Cover only these parts of the range.
                type: array
                items:
                  type: object
                  required:
                  - from
                  - to
                  properties:
                    from:
                      description: The first planned time to cover.
                      type: string
                      format: date-time
                    to:
                      description: The range ends just before this time.
                      type: string
                      format: date-time
                    scheduledJob:
                      description: The job that this range is for, in a Backfill that has neither `scheduledJob`
                        nor `pipeline`.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  x-kubernetes-validations:
                  - message: to must be after from
                    rule: self.from < self.to
                maxItems: 1000
                minItems: 1
              reprocess:
                description: 'Missing runs instances that never ran or were skipped. Failed adds failed and cancelled
                  ones. All runs every one. Stale runs only the stale ones, apart from those with `onRerun: Ignore`.'
                type: string
                enum:
                - Missing
                - Failed
                - Stale
                - All
                default: Missing
              downstream:
                description: Afterwards, run the instances that depend on these, directly or through other jobs.
                type: boolean
                default: false
              upstream:
                description: First run the instances that these depend on, directly or through other jobs.
                type: boolean
                default: false
              reprocessConnected:
                description: Which of the downstream and upstream instances run, if not those of `reprocess`.
                type: string
                enum:
                - Missing
                - Failed
                - Stale
                - All
              keepItems:
                description: 'A task with `forEach` runs only the items that have not succeeded, as under `reprocess:
                  Failed`.'
                type: boolean
              namespaces:
                description: Lets `downstream` and `upstream` cross namespaces. The first is that of the job or
                  the Pipeline. Nothing starts until a Backfill with this name and this spec exists in each.
                type: array
                items:
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                maxItems: 200
                minItems: 2
              maxConcurrent:
                description: How many of its instances of each job may run at a time, beside the job's live ones.
                type: integer
                format: int64
                default: 1
                maximum: 50
                minimum: 1
              order:
                description: Which ready instance starts first. A job with `dependsOnPrevious` needs OldestFirst.
                type: string
                enum:
                - OldestFirst
                - NewestFirst
                default: OldestFirst
              ignoreDependencies:
                description: Start instances whatever `dependsOn` and `dependsOnPrevious` say.
                type: boolean
                default: false
              suspend:
                description: Start no more instances. Running ones finish.
                type: boolean
                default: false
              parameters:
                description: Values for the job's parameters, in place of their defaults and of the values of an
                  instance's last run.
                type: object
                additionalProperties:
                  type: string
                  maxLength: 256
                maxProperties: 20
              defaultParameters:
                description: Run failed and cancelled instances with the defaults. Without this, each keeps the
                  parameters of its last run.
                type: boolean
                default: false
              ttlSecondsAfterFinished:
                description: Delete the Backfill this long after it has ended. The outcomes stay.
                type: integer
                format: int64
                maximum: 316224000
                minimum: 0
            x-kubernetes-validations:
            - message: to must be after from
              rule: self.from < self.to
            - message: 'the range is longer than 3,660 days: split it into several Backfills'
              rule: self.to <= self.from + duration('87840h')
            - message: 'say what to run in one way: set either scheduledJob or pipeline'
              rule: 'has(self.scheduledJob) || has(self.pipeline) ? has(self.scheduledJob) != has(self.pipeline)
                && !(has(self.ranges) && self.ranges.exists(r, has(r.scheduledJob))) : has(self.ranges) && self.ranges.all(r,
                has(r.scheduledJob))'
            - message: namespaces needs downstream or upstream
              rule: '!has(self.namespaces) || self.downstream || self.upstream'
            - message: 'from is immutable: create a new Backfill'
              rule: self.from == oldSelf.from
            - message: 'to is immutable: create a new Backfill'
              rule: self.to == oldSelf.to
            - message: 'reprocess is immutable: create a new Backfill'
              rule: self.reprocess == oldSelf.reprocess
            - message: 'order is immutable: create a new Backfill'
              rule: self.order == oldSelf.order
            - message: 'ignoreDependencies is immutable: create a new Backfill'
              rule: self.ignoreDependencies == oldSelf.ignoreDependencies
            - message: 'defaultParameters is immutable: create a new Backfill'
              rule: self.defaultParameters == oldSelf.defaultParameters
            - message: 'downstream is immutable: create a new Backfill'
              rule: self.downstream == oldSelf.downstream
            - message: 'upstream is immutable: create a new Backfill'
              rule: self.upstream == oldSelf.upstream
            - message: 'scheduledJob is immutable: create a new Backfill'
              rule: 'has(self.scheduledJob) ? has(oldSelf.scheduledJob) && self.scheduledJob == oldSelf.scheduledJob
                : !has(oldSelf.scheduledJob)'
            - message: 'pipeline is immutable: create a new Backfill'
              rule: 'has(self.pipeline) ? has(oldSelf.pipeline) && self.pipeline == oldSelf.pipeline : !has(oldSelf.pipeline)'
            - message: 'parameters is immutable: create a new Backfill'
              rule: 'has(self.parameters) ? has(oldSelf.parameters) && self.parameters == oldSelf.parameters : !has(oldSelf.parameters)'
            - message: 'ranges is immutable: create a new Backfill'
              rule: 'has(self.ranges) ? has(oldSelf.ranges) && self.ranges == oldSelf.ranges : !has(oldSelf.ranges)'
            - message: 'reprocessConnected is immutable: create a new Backfill'
              rule: 'has(self.reprocessConnected) ? has(oldSelf.reprocessConnected) && self.reprocessConnected ==
                oldSelf.reprocessConnected : !has(oldSelf.reprocessConnected)'
            - message: 'keepItems is immutable: create a new Backfill'
              rule: 'has(self.keepItems) ? has(oldSelf.keepItems) && self.keepItems == oldSelf.keepItems : !has(oldSelf.keepItems)'
            - message: 'namespaces is immutable: create a new Backfill'
              rule: 'has(self.namespaces) ? has(oldSelf.namespaces) && self.namespaces == oldSelf.namespaces : !has(oldSelf.namespaces)'
          status:
            description: How far it has come.
            type: object
            properties:
              total:
                description: Instances that the Backfill took on.
                type: integer
                format: int64
              running:
                description: Those that are running.
                type: integer
                format: int64
              succeeded:
                description: Those that succeeded.
                type: integer
                format: int64
              failed:
                description: Those that failed or were cancelled.
                type: integer
                format: int64
              skipped:
                description: Those that were skipped.
                type: integer
                format: int64
              succeededOtherwise:
                description: How many of the succeeded ones were marked, or run by something other than this Backfill.
                type: integer
                format: int64
              keptParameters:
                description: How many of its instances run with parameters of their last run, and not with the defaults.
                type: integer
                format: int64
              failedTimes:
                description: The planned times that failed, compressed. Left out if there are too many to keep.
                type: string
              observedGeneration:
                description: The generation of the spec that this status reflects.
                type: integer
                format: int64
              conditions:
                description: Accepted once its instances count as unfinished; then Complete, or Failed if any of
                  them did. Reconciling until it ends, and Stalled if it has failed. Healthy is False when a person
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
                description: The conditions in one word. One of Pending, Running, Suspended, Complete, Failed.
                type: string
              progress:
                description: Finished instances out of the total.
                type: string
              message:
                description: What holds it up, or how it ended.
                type: string
              reason:
                description: What holds it up, as one CamelCase word.
                type: string
              blockedReason:
                description: Set while it waits for something that only a person can fix, as one CamelCase word.
                type: string
              unrepaired:
                description: How many of its failed instances have not been rerun successfully or marked since.
                type: integer
                format: int64
              oldestUnrepairedTime:
                description: The planned time of the oldest of those.
                type: string
                format: date-time
              jobUid:
                description: The UID of the ScheduledJob that accepted it.
                type: string
              parts:
                description: 'Of a repair: how many Backfills the operator has made for it. The other fields then
                  tell of them all.'
                type: integer
                format: int64
              own:
                description: 'Of a repair with `scheduledJob`: how far it has come with that job''s own instances.'
                type: object
                properties:
                  total:
                    description: Instances that the Backfill took on.
                    type: integer
                    format: int64
                  running:
                    description: Those that are running.
                    type: integer
                    format: int64
                  succeeded:
                    description: Those that succeeded.
                    type: integer
                    format: int64
                  failed:
                    description: Those that failed or were cancelled.
                    type: integer
                    format: int64
                  skipped:
                    description: Those that were skipped.
                    type: integer
                    format: int64
                  succeededOtherwise:
                    description: How many of the succeeded ones were marked, or run by something other than this
                      Backfill.
                    type: integer
                    format: int64
                  keptParameters:
                    description: How many of its instances run with parameters of their last run, and not with the
                      defaults.
                    type: integer
                    format: int64
                  failedTimes:
                    description: The planned times that failed, compressed. Left out if there are too many to keep.
                    type: string
                  observedGeneration:
                    description: The generation of the spec that this status reflects.
                    type: integer
                    format: int64
                  conditions:
                    description: Those that a Backfill of this share alone would have.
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
                  phase:
                    description: The conditions in one word. One of Pending, Running, Suspended, Complete, Failed.
                    type: string
                  progress:
                    description: Finished instances out of the total.
                    type: string
                  message:
                    description: What holds it up, or how it ended.
                    type: string
                  reason:
                    description: What holds it up, as one CamelCase word.
                    type: string
                  blockedReason:
                    description: Set while it waits for something that only a person can fix, as one CamelCase word.
                    type: string
                  unrepaired:
                    description: How many of its failed instances have not been rerun successfully or marked since.
                    type: integer
                    format: int64
                  oldestUnrepairedTime:
                    description: The planned time of the oldest of those.
                    type: string
                    format: date-time
                  jobUid:
                    description: The UID of the ScheduledJob that accepted it.
                    type: string
                x-kubernetes-preserve-unknown-fields: true
              troubledPart:
                description: The one of those Backfills that makes it unhealthy.
                type: string
              failedRuns:
                description: The planned times, compressed, at which its jobs keep the parameters of a failed run.
                type: string
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-map-type: atomic
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name may have at most 63 characters: shorten it'
