# Generated from operator/rondo/api by `python -m rondo.api.generate`. Change the models, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: continuousjobs.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: rondo.dev
  scope: Namespaced
  names:
    kind: ContinuousJob
    listKind: ContinuousJobList
    plural: continuousjobs
    singular: continuousjob
    shortNames:
    - conj
    categories:
    - rondo
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Run
      type: integer
      jsonPath: .status.run
    - name: Attempt
      type: integer
      jsonPath: .status.attempt
    - name: Failures
      type: integer
      jsonPath: .status.consecutiveFailures
    - name: Next start
      type: string
      jsonPath: .status.nextStartTime
    - name: Pod ready
      type: string
      jsonPath: .status.conditions[?(@.type=="PodReady")].status
    - name: Up-to-date
      type: string
      jsonPath: .status.conditions[?(@.type=="UpToDate")].status
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Healthy
      type: string
      jsonPath: .status.conditions[?(@.type=="Healthy")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Pod
      type: string
      jsonPath: .status.podName
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Keeps exactly one pod running, never two, and backs off when it keeps failing.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            description: rondo.dev/v1alpha1
            type: string
          kind:
            description: ContinuousJob
            type: string
          metadata:
            type: object
          spec:
            description: The pod to run, and what to do when it ends.
            type: object
            required:
            - template
            properties:
              template:
                description: 'The pod to run: see `kubectl explain deployment.spec.template`. Each container is
                  a task; native sidecars are not. `restartPolicy` is always Never.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              taskRetry:
                description: Retries of a failed attempt within one run. A retry restarts the whole pod.
                type: object
                default:
                  limit: 3
                  initialSeconds: 1
                properties:
                  limit:
                    description: How many more attempts a run gets after its first has failed.
                    type: integer
                    format: int64
                    default: 3
                    maximum: 1000
                    minimum: 0
                  initialSeconds:
                    description: The delay before the first retry. It doubles with each further one, up to `backoff.maxSeconds`.
                    type: integer
                    format: int64
                    default: 1
                    maximum: 316224000
                    minimum: 1
              backoff:
                description: Delays between failed runs. The job never gives up.
                type: object
                default:
                  failureThreshold: 1
                  initialSeconds: 10
                  factor: 2.0
                  maxSeconds: 600
                  healthyAfterSeconds: 600
                properties:
                  failureThreshold:
                    description: How many runs in a row may fail before the next one is delayed.
                    type: integer
                    format: int64
                    default: 1
                    maximum: 1000
                    minimum: 0
                  initialSeconds:
                    description: The delay after the first failed run above the threshold.
                    type: integer
                    format: int64
                    default: 10
                    maximum: 316224000
                    minimum: 1
                  factor:
                    description: Each further failed run multiplies the delay by this.
                    type: number
                    default: 2
                    maximum: 1000
                    minimum: 1
                  maxSeconds:
                    description: The longest delay, between runs and between attempts.
                    type: integer
                    format: int64
                    default: 600
                    maximum: 316224000
                    minimum: 1
                  healthyAfterSeconds:
                    description: 'An attempt that has run this long is healthy: the retries used and the consecutive
                      failures go back to 0.'
                    type: integer
                    format: int64
                    default: 600
                    maximum: 316224000
                    minimum: 1
                x-kubernetes-validations:
                - message: 'maxSeconds, the cap, is below initialSeconds, the first delay: raise one or lower the
                    other'
                  rule: self.initialSeconds <= self.maxSeconds
              pendingTimeoutSeconds:
                description: Fail an attempt whose pod exists this long without starting.
                type: integer
                format: int64
                default: 900
                maximum: 316224000
                minimum: 1
              updatePolicy:
                description: When the template changes, NextPod leaves a running pod alone and Restart replaces
                  it at once.
                type: string
                enum:
                - NextPod
                - Restart
                default: NextPod
              suspend:
                description: Stop the pod and start no run. Run-now still gives one run.
                type: boolean
                default: false
              suspendPolicy:
                description: On suspension, Stop stops the pod gracefully and Finish lets the run end, retries included.
                type: string
                enum:
                - Stop
                - Finish
                default: Stop
              dependsOn:
                description: 'Refused: only a ScheduledJob has dependencies.'
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              retryPolicy:
                description: 'Refused: use `taskRetry` and `backoff`.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              podFailurePolicy:
                description: 'Refused: use `taskRetry` and `backoff`.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              backoffLimit:
                description: 'Refused: use `taskRetry` and `backoff`.'
                type: integer
                format: int64
            x-kubernetes-validations:
            - message: 'a ContinuousJob has no planned times, so it takes no dependsOn: remove it, or use a ScheduledJob'
              rule: '!has(self.dependsOn)'
            - message: 'a ContinuousJob never gives up, so it takes no retryPolicy: see spec.backoff'
              rule: '!has(self.retryPolicy)'
            - message: 'a ContinuousJob never gives up, so it takes no podFailurePolicy: see spec.backoff'
              rule: '!has(self.podFailurePolicy)'
            - message: 'a ContinuousJob never gives up, so it takes no backoffLimit: see spec.backoff'
              rule: '!has(self.backoffLimit)'
            - message: 'backoff.maxSeconds, the cap, is below taskRetry.initialSeconds: raise one or lower the other'
              rule: self.taskRetry.initialSeconds <= self.backoff.maxSeconds
          status:
            description: What the operator has recorded. The backoff resumes from it.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this status reflects.
                type: integer
                format: int64
              conditions:
                description: Ready is about the configuration, not outcomes. Healthy is False when a person should
                  look. Stalled is a mistake in the spec. UpToDate compares the pod with the template. PodReady
                  is the pod's readiness, while there is a pod. Blocked says what keeps the next pod from being
                  created. PartlyFinished names tasks that have exited 0 while others run.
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
                description: What the job is doing. One of Starting, Running, Backoff, Stopping, Suspended.
                type: string
              message:
                description: One line on what most needs attention.
                type: string
              podName:
                description: The pod of the current attempt, until it has ended.
                type: string
              run:
                description: The number of the current or last run, from 1.
                type: integer
                format: int64
              attempt:
                description: The number of the current or last attempt in that run, from 1.
                type: integer
                format: int64
              retries:
                description: How much of `taskRetry.limit` the run has used since it was last healthy.
                type: integer
                format: int64
              consecutiveFailures:
                description: Runs that have failed since the last success or healthy stretch.
                type: integer
                format: int64
              backoffSeconds:
                description: The length of the delay that the job is sitting out, or 0.
                type: integer
                format: int64
              nextStartTime:
                description: When the next pod is due, if it has to wait.
                type: string
                format: date-time
              runStartedAt:
                description: When the current run began. Absent between runs.
                type: string
                format: date-time
              pendingSince:
                description: 'When the current pod became free to start: its creation, or its release by a queueing
                  system.'
                type: string
                format: date-time
              stopping:
                description: The verdict on the current pod, while it has yet to end.
                type: object
                properties:
                  outcome:
                    description: How it ended. One of Succeeded, Failed, Cancelled.
                    type: string
                  reason:
                    description: Why, as one CamelCase word.
                    type: string
                  message:
                    description: Why, for people.
                    type: string
                  container:
                    description: The container that failed.
                    type: string
                  exitCode:
                    description: That container's exit code, or 0 for a success.
                    type: integer
                    format: int64
                  podName:
                    description: The pod. Its logs can be read for as long as it is kept.
                    type: string
                  time:
                    description: When this was decided.
                    type: string
                    format: date-time
                x-kubernetes-preserve-unknown-fields: true
              lastFailure:
                description: The last attempt that failed.
                type: object
                properties:
                  outcome:
                    description: How it ended. One of Succeeded, Failed, Cancelled.
                    type: string
                  reason:
                    description: Why, as one CamelCase word.
                    type: string
                  message:
                    description: Why, for people.
                    type: string
                  container:
                    description: The container that failed.
                    type: string
                  exitCode:
                    description: That container's exit code, or 0 for a success.
                    type: integer
                    format: int64
                  podName:
                    description: The pod. Its logs can be read for as long as it is kept.
                    type: string
                  time:
                    description: When this was decided.
                    type: string
                    format: date-time
                x-kubernetes-preserve-unknown-fields: true
              recentFailureTimes:
                description: When the last three failed attempts failed, newest first. A new template starts with
                  none.
                type: array
                items:
                  type: string
                  format: date-time
              recentRuns:
                description: The last few runs that ended, newest first.
                type: array
                items:
                  type: object
                  properties:
                    outcome:
                      description: How it ended. One of Succeeded, Failed, Cancelled.
                      type: string
                    reason:
                      description: Why, as one CamelCase word.
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    container:
                      description: The container that failed.
                      type: string
                    exitCode:
                      description: That container's exit code, or 0 for a success.
                      type: integer
                      format: int64
                    podName:
                      description: The pod. Its logs can be read for as long as it is kept.
                      type: string
                    time:
                      description: When this was decided.
                      type: string
                      format: date-time
                    run:
                      description: The run's number.
                      type: integer
                      format: int64
                    attempts:
                      description: How many pods it had.
                      type: integer
                      format: int64
                    startedAt:
                      description: When its first pod was created.
                      type: string
                      format: date-time
                  x-kubernetes-preserve-unknown-fields: true
              lastHandledRunNow:
                description: The last value of the `rondo.dev/run-now` annotation that was acted on.
                type: string
              runNowRefusal:
                description: Why that value started no run, if its `rondo.dev/run-now-details` were not understood.
                type: string
              lastHandledDetails:
                description: The `id` of the last `rondo.dev/run-now-details` that came with their value. Later
                  requests ignore them.
                type: string
              oneOffRequested:
                description: Run-now has asked the suspended job for a run that has yet to start.
                type: boolean
              oneOff:
                description: The current run was asked for by run-now during suspension, which therefore does not
                  stop it.
                type: boolean
              oneOffId:
                description: Names the last run that run-now asked of the suspended job. `rondo suspend` copies
                  it to the annotation `rondo.dev/withdraw-run`, and `suspendPolicy` then applies to that run too.
                type: string
              podCounter:
                description: The number in the name of the last pod.
                type: integer
                format: int64
              podTemplate:
                description: A digest of the template that the last pod was made from.
                type: string
              checkedTemplate:
                description: A digest of the last `template` that passed a dry run.
                type: string
              version:
                description: The format of this status. An operator leaves a format that it does not know untouched.
                type: integer
                format: int64
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-map-type: atomic
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name may have at most 63 characters: shorten it'
