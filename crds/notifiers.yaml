# Generated from operator/rondo/api by `python -m rondo.api.generate`. Change the models, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: notifiers.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: rondo.dev
  scope: Namespaced
  names:
    kind: Notifier
    listKind: NotifierList
    plural: notifiers
    singular: notifier
    categories:
    - rondo
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Jobs
      type: integer
      jsonPath: .status.jobCount
    - name: Waiting
      type: integer
      jsonPath: .status.waitingCount
    - name: Delivered
      type: integer
      jsonPath: .status.deliveredCount
    - name: Failed
      type: integer
      jsonPath: .status.failedCount
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Healthy
      type: string
      jsonPath: .status.conditions[?(@.type=="Healthy")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Healthy")].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Tells people when jobs fail, are late, need attention or recover, by running a Job for each
          notice.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            description: rondo.dev/v1alpha1
            type: string
          kind:
            description: Notifier
            type: string
          metadata:
            type: object
          spec:
            description: Which jobs and events to report, and the Job that delivers a notice.
            type: object
            required:
            - jobTemplate
            properties:
              selector:
                description: The jobs, Pipelines, Calendars, Pools and other Notifiers of this namespace to report
                  on, by their labels. A Backfill is selected with its job. Empty selects all.
                type: object
                properties:
                  matchLabels:
                    description: Labels that an object must have, with these values.
                    type: object
                    additionalProperties:
                      type: string
                      maxLength: 63
                  matchExpressions:
                    description: Further requirements, which must all hold.
                    type: array
                    items:
                      type: object
                      required:
                      - key
                      - operator
                      properties:
                        key:
                          description: The label.
                          type: string
                          maxLength: 317
                          minLength: 1
                        operator:
                          description: What must be true of it.
                          type: string
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                        values:
                          description: The values for In and NotIn.
                          type: array
                          items:
                            type: string
                            maxLength: 63
                          maxItems: 500
                    maxItems: 50
              events:
                description: 'What to report: any of Failed, Late, Unhealthy, Recovered, Succeeded and AwaitingMark.'
                type: array
                default:
                - Failed
                - Late
                - Unhealthy
                - Recovered
                items:
                  type: string
                  enum:
                  - Failed
                  - Late
                  - Unhealthy
                  - Recovered
                  - Succeeded
                  - AwaitingMark
                maxItems: 20
              groupSeconds:
                description: After a notice about a job, further ones about it wait this long, and go as one with
                  their count.
                type: integer
                format: int64
                default: 300
                maximum: 316224000
                minimum: 0
              jobTemplate:
                description: The Job to create for each notice, as in a CronJob. Its `activeDeadlineSeconds` defaults
                  to 900.
                type: object
                x-kubernetes-preserve-unknown-fields: true
          status:
            description: What has been told, and how the deliveries went.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this status reflects.
                type: integer
                format: int64
              conditions:
                description: Ready is about the configuration. Stalled is a mistake in the spec. Healthy is False
                  when a person should look.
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
              jobCount:
                description: Jobs that the selector matches.
                type: integer
                format: int64
              waitingCount:
                description: Jobs with a notice that waits for `groupSeconds` to pass, or for its turn.
                type: integer
                format: int64
              deliveredCount:
                description: Notices whose Job has succeeded.
                type: integer
                format: int64
              failedCount:
                description: Jobs of notices that have failed.
                type: integer
                format: int64
              outbox:
                description: The notices that are being delivered, or wait to be sent again.
                type: array
                items:
                  type: object
                  properties:
                    id:
                      description: The id of its CloudEvent, from which the name of its Job follows.
                      type: string
                    event:
                      description: Failed, Late, Unhealthy, Recovered, Succeeded, AwaitingMark or Test.
                      type: string
                    time:
                      description: When it was written.
                      type: string
                      format: date-time
                    kind:
                      description: The kind of the object that it is about.
                      type: string
                    job:
                      description: The name of that object.
                      type: string
                    title:
                      description: One line.
                      type: string
                    message:
                      description: The cause, and the command that fixes it.
                      type: string
                    count:
                      description: How many events it stands for.
                      type: integer
                      format: int64
                    reason:
                      description: The cause, as one CamelCase word.
                      type: string
                    plannedTime:
                      description: The instance that it is about.
                      type: string
                      format: date-time
                    exitCode:
                      description: The exit code of the container that failed.
                      type: integer
                      format: int64
                    page:
                      description: Its page in the dashboard, relative to the dashboard's address.
                      type: string
                    started:
                      description: Whether the Job of its present try has been created.
                      type: boolean
                    problem:
                      description: What holds up its delivery.
                      type: string
                    failedTries:
                      description: How many of its Jobs have failed.
                      type: integer
                      format: int64
                    failingSince:
                      description: When the first did. It is sent again for 24 hours from then.
                      type: string
                      format: date-time
                    nextTryTime:
                      description: When it is sent again, while it waits for that.
                      type: string
                      format: date-time
                  x-kubernetes-preserve-unknown-fields: true
              notices:
                description: The last 20 notices, newest first, each with the result of its latest Job.
                type: array
                items:
                  type: object
                  properties:
                    id:
                      description: The id of the notice.
                      type: string
                    title:
                      description: The title of the notice.
                      type: string
                    job:
                      description: The name of the Kubernetes Job that was to deliver it.
                      type: string
                    state:
                      description: How that ended. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                        Skipped.
                      type: string
                    message:
                      description: Why it failed.
                      type: string
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    tries:
                      description: How many Jobs the notice had had by then.
                      type: integer
                      format: int64
                    kind:
                      description: The kind of the object that it is about.
                      type: string
                    subject:
                      description: The name of that object.
                      type: string
                    plannedTime:
                      description: The instance that it is about.
                      type: string
                      format: date-time
                  x-kubernetes-preserve-unknown-fields: true
              givenUp:
                description: The last notice that did not arrive in 24 hours. A successful test clears it.
                type: object
                properties:
                  id:
                    description: The id of the notice.
                    type: string
                  title:
                    description: The title of the notice.
                    type: string
                  job:
                    description: The name of the Kubernetes Job that was to deliver it.
                    type: string
                  state:
                    description: How that ended. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                      Skipped.
                    type: string
                  message:
                    description: Why it failed.
                    type: string
                  finishedAt:
                    description: When it ended.
                    type: string
                    format: date-time
                  tries:
                    description: How many Jobs the notice had had by then.
                    type: integer
                    format: int64
                  kind:
                    description: The kind of the object that it is about.
                    type: string
                  subject:
                    description: The name of that object.
                    type: string
                  plannedTime:
                    description: The instance that it is about.
                    type: string
                    format: date-time
                x-kubernetes-preserve-unknown-fields: true
              waiting:
                description: The first objects whose notice waits, so that it can name one that is deleted meanwhile.
                type: object
                additionalProperties:
                  type: string
              lastDelivery:
                description: The delivery that ended last.
                type: object
                properties:
                  id:
                    description: The id of the notice.
                    type: string
                  title:
                    description: The title of the notice.
                    type: string
                  job:
                    description: The name of the Kubernetes Job that was to deliver it.
                    type: string
                  state:
                    description: How that ended. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                      Skipped.
                    type: string
                  message:
                    description: Why it failed.
                    type: string
                  finishedAt:
                    description: When it ended.
                    type: string
                    format: date-time
                  tries:
                    description: How many Jobs the notice had had by then.
                    type: integer
                    format: int64
                  kind:
                    description: The kind of the object that it is about.
                    type: string
                  subject:
                    description: The name of that object.
                    type: string
                  plannedTime:
                    description: The instance that it is about.
                    type: string
                    format: date-time
                x-kubernetes-preserve-unknown-fields: true
              lastTest:
                description: The delivery of a test that ended last.
                type: object
                properties:
                  id:
                    description: The id of the notice.
                    type: string
                  title:
                    description: The title of the notice.
                    type: string
                  job:
                    description: The name of the Kubernetes Job that was to deliver it.
                    type: string
                  state:
                    description: How that ended. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                      Skipped.
                    type: string
                  message:
                    description: Why it failed.
                    type: string
                  finishedAt:
                    description: When it ended.
                    type: string
                    format: date-time
                  tries:
                    description: How many Jobs the notice had had by then.
                    type: integer
                    format: int64
                  kind:
                    description: The kind of the object that it is about.
                    type: string
                  subject:
                    description: The name of that object.
                    type: string
                  plannedTime:
                    description: The instance that it is about.
                    type: string
                    format: date-time
                x-kubernetes-preserve-unknown-fields: true
              lastHandledTest:
                description: The last value of the `rondo.dev/send-test` annotation that was acted on.
                type: string
              reportsSince:
                description: For each of `events`, since when it is reported.
                type: object
                additionalProperties:
                  type: string
                  format: date-time
              cursors:
                description: 'For each job that has had news: what has been told, and what waits. Compressed.'
                type: string
              checkedTemplate:
                description: A digest of the last `jobTemplate` that passed a dry run.
                type: string
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-map-type: atomic
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name may have at most 63 characters: shorten it'
