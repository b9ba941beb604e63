# Generated from operator/rondo/api by `python -m rondo.api.generate`. Change the models, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pipelines.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: rondo.dev
  scope: Namespaced
  names:
    kind: Pipeline
    listKind: PipelineList
    plural: pipelines
    singular: pipeline
    shortNames:
    - rp
    categories:
    - rondo
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Schedule
      type: string
      jsonPath: .spec.schedule
    - name: Zone
      type: string
      jsonPath: .spec.timeZone
    - name: Suspend
      type: boolean
      jsonPath: .spec.suspend
    - name: Last
      type: string
      jsonPath: .status.runs[0].plannedTime
    - name: Tasks
      type: string
      jsonPath: .status.lastRunTasks
    - name: Next
      type: string
      jsonPath: .status.nextScheduleTime
      priority: 1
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
        description: Tasks that share a schedule and run in order. Each becomes a ScheduledJob.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            description: rondo.dev/v1alpha1
            type: string
          kind:
            description: Pipeline
            type: string
          metadata:
            type: object
          spec:
            description: The schedule, the tasks, and what they have in common.
            type: object
            required:
            - tasks
            properties:
              schedule:
                description: Five-field cron, or a macro such as `@daily`. `L` is the month's last day, `MON#1`
                  its first Monday and `5L` its last Friday. Without one, the job runs only when asked.
                type: string
                maxLength: 400
                minLength: 1
              timeZone:
                description: The IANA zone of the schedule, such as `Europe/Berlin`.
                type: string
                default: UTC
                maxLength: 64
              period:
                description: How dependency rules regard the schedule. Inferred from it unless given.
                type: string
                enum:
                - Minute
                - Hour
                - DiscreteHours
                - Day
                - Week
                - Month
              calendar:
                description: Plan times only on the working days of a Calendar.
                type: object
                required:
                - name
                properties:
                  name:
                    description: A Calendar of this namespace. Its dates are those of the job's zone.
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  ifClosed:
                    description: 'What becomes of a planned time on a day that is not worked: it is not planned
                      at all, or it moves to the same time of the next or the previous working day.'
                    type: string
                    enum:
                    - Skip
                    - Next
                    - Previous
                    default: Skip
                  businessDay:
                    description: Run only on the N-th working day of each month, or with -1 on the last. The schedule's
                      day fields must be `*`.
                    type: integer
                    format: int64
                    maximum: 31
                    minimum: -31
                x-kubernetes-validations:
                - message: 'businessDay cannot be 0: write 1 for the first working day, or -1 for the last'
                  rule: '!has(self.businessDay) || self.businessDay != 0'
              startAt:
                description: No instance is planned before this time, nor, without `catchUp`, before the job was
                  created.
                type: string
                format: date-time
              endAt:
                description: No instance is planned at or after this time. Leave it out for no end; the year 9999
                  does the same.
                type: string
                format: date-time
              catchUp:
                description: Also run the instances between `startAt` and the job's creation.
                type: boolean
                default: false
              suspend:
                description: Start nothing on schedule. Running Jobs finish; run-now and Backfills still work.
                type: boolean
                default: false
              maxConcurrent:
                description: How many instances of each task may run at a time, and the default of `maxActiveRuns`.
                type: integer
                format: int64
                default: 1
                maximum: 50
                minimum: 1
              startingDeadlineSeconds:
                description: Skip a scheduled run whose first task has not started this long after its planned time.
                  Waiting counts.
                type: integer
                format: int64
                minimum: 0
              pendingTimeoutSeconds:
                description: Fail an instance whose pod exists this long without starting. Waiting for quota or
                  a queueing system does not count.
                type: integer
                format: int64
                default: 900
                maximum: 316224000
                minimum: 1
              dueAfterSeconds:
                description: Report an instance as late if it is still waiting, queued or running this long after
                  its planned time. It stops nothing.
                type: integer
                format: int64
                maximum: 316224000
                minimum: 1
              dependsOnPrevious:
                description: Each instance waits until the one before it has succeeded, looking past those that
                  were skipped for having no work. Needs the Queue policy.
                type: boolean
                default: false
              allowDependentsFrom:
                description: Other namespaces whose jobs may depend on this one, or `*` for all.
                type: array
                items:
                  type: string
                  maxLength: 63
                  pattern: ^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                maxItems: 200
              retry:
                description: Give an instance whose Job has failed another Job, after a delay. The template's `backoffLimit`
                  then defaults to 0.
                type: object
                required:
                - limit
                properties:
                  limit:
                    description: How many more Jobs an instance may get after its first has failed.
                    type: integer
                    format: int64
                    maximum: 1000
                    minimum: 0
                  initialSeconds:
                    description: The delay before the second try, counted from the failure.
                    type: integer
                    format: int64
                    default: 60
                    maximum: 316224000
                    minimum: 0
                  factor:
                    description: Each further delay is this many times the one before.
                    type: number
                    default: 2
                    maximum: 100
                    minimum: 1
                  maxSeconds:
                    description: The longest delay. It never cuts `initialSeconds`.
                    type: integer
                    format: int64
                    default: 3600
                    maximum: 316224000
                    minimum: 0
              skipExitCode:
                description: An instance whose containers all exit with this code is Skipped, with no retry. If
                  only some do, the others decide.
                type: integer
                format: int64
                maximum: 255
                minimum: 1
              parameters:
                description: Variables for every container, which a manual run or a Backfill may override.
                type: array
                items:
                  type: object
                  required:
                  - name
                  - default
                  properties:
                    name:
                      description: The name of the variable that every container gets.
                      type: string
                      maxLength: 63
                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                    default:
                      description: 'Its value unless a run overrides it. It is text: quote a number, and `$(X)`
                        in it is not expanded.'
                      type: string
                      maxLength: 256
                    allowed:
                      description: The only values that it may have. Leave this out to allow any.
                      type: array
                      items:
                        type: string
                        maxLength: 256
                      maxItems: 50
                    description:
                      description: What it is for.
                      type: string
                      maxLength: 500
                  x-kubernetes-validations:
                  - message: 'names that begin with RONDO_ are Rondo''s own: choose another'
                    rule: '!self.name.startsWith(''RONDO_'')'
                maxItems: 20
              pool:
                description: A Pool of this namespace. A Job of any trigger starts only into one of its free slots.
                type: string
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
              priority:
                description: A freed slot of the pool goes to the job with the highest priority. Defaults to 0.
                type: integer
                format: int64
                maximum: 1000000
                minimum: -1000000
              successfulJobsHistoryLimit:
                description: How many succeeded or skipped Jobs to keep. Outcomes outlive them.
                type: integer
                format: int64
                default: 3
                minimum: 0
              failedJobsHistoryLimit:
                description: 'Of how many instances to keep the failed Jobs: the first try and the last four. Unless
                  it is 0, up to ten unrepaired failures of the last seven days are kept as well. Outcomes outlive
                  them.'
                type: integer
                format: int64
                default: 1
                minimum: 0
              jobTemplate:
                description: 'The Job to create for each instance, as in a CronJob: see `kubectl explain cronjob.spec.jobTemplate`.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              maxActiveRuns:
                description: How many runs of any trigger may be under way at a time. Defaults to `maxConcurrent`.
                type: integer
                format: int64
                maximum: 50
                minimum: 1
              concurrencyPolicy:
                description: With `Forbid`, of the scheduled runs that wait for a turn only the newest runs, as
                  for a CronJob.
                type: string
                enum:
                - Queue
                - Forbid
                default: Queue
              runTimeoutSeconds:
                description: Fail a run, and stop its tasks, this long after it got its turn. Teardowns still run.
                type: integer
                format: int64
                maximum: 316224000
                minimum: 1
              runsHistoryLimit:
                description: How many of the ended Runs that Rondo made to keep, and how many failed ones besides.
                  Outcomes outlive them.
                type: integer
                format: int64
                default: 30
                maximum: 1000
                minimum: 0
              tasks:
                description: The tasks, in any order. Each becomes a ScheduledJob.
                type: array
                items:
                  type: object
                  required:
                  - name
                  properties:
                    name:
                      description: The task. Its ScheduledJob is named `<pipeline>-<task>`, shortened with a digest
                        past 63 characters.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    after:
                      description: The tasks whose instances of the same run must succeed first.
                      type: array
                      items:
                        type: string
                        maxLength: 63
                      maxItems: 200
                    onFailure:
                      description: '`Wait`, the default, waits until a failed task in `after` is repaired. `Continue`
                        runs this task once each of them has ended, or cannot run because of a failure further up.'
                      type: string
                      enum:
                      - Wait
                      - Continue
                    onSkip:
                      description: '`Skip` skips this task if any task in `after` was skipped, `Join` only if all
                        were, and `Continue` never. Defaults to `Skip`, or with `onFailure: Continue`, to `Continue`.'
                      type: string
                      enum:
                      - Skip
                      - Join
                      - Continue
                    onRerun:
                      description: What to do when this task is stale because one in `after` has succeeded again.
                        `Report`, the default, makes the Pipeline unhealthy for 24 hours. `Rerun` runs this task
                        again, and `Ignore` does nothing.
                      type: string
                      enum:
                      - Report
                      - Rerun
                      - Ignore
                    teardownOf:
                      description: 'The task that this one undoes. If that has started, this one runs once nothing
                        before it can go on: after success, failure, a cancel or a timeout. A rerun of a task between
                        the two repeats both.'
                      type: string
                      maxLength: 63
                    dependsOn:
                      description: ScheduledJobs whose instances this task waits for. A manual run heeds only those
                        that are its own tasks.
                      type: array
                      items:
                        type: object
                        required:
                        - name
                        properties:
                          name:
                            description: The upstream ScheduledJob.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          namespace:
                            description: Its namespace, if not this job's. The upstream must list this job's namespace
                              in `allowDependentsFrom`.
                            type: string
                            maxLength: 63
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          rule:
                            description: Which of the upstream's instances each instance of this job waits for.
                              Defaults to Natural.
                            type: string
                            enum:
                            - Natural
                            - Nearest
                            - Traditional
                            - Window
                            - SameTime
                          window:
                            description: The calendar range that the Window rule picks.
                            type: object
                            required:
                            - unit
                            properties:
                              unit:
                                description: The calendar unit. Weeks begin on Monday.
                                type: string
                                enum:
                                - Hour
                                - Day
                                - Week
                                - Month
                              offset:
                                description: 'Where the window ends: 0 is the instance''s own unit, -1 the one before.
                                  Defaults to 0.'
                                type: integer
                                format: int64
                                maximum: 0
                                minimum: -1000
                              count:
                                description: How many consecutive units the window covers. Defaults to 1.
                                type: integer
                                format: int64
                                maximum: 1000
                                minimum: 1
                              shiftMinutes:
                                description: Moves both ends of the window later by this many minutes. Defaults
                                  to 0.
                                type: integer
                                format: int64
                                maximum: 44640
                                minimum: -44640
                              timeZone:
                                description: The IANA zone of the units. Defaults to this job's.
                                type: string
                                maxLength: 64
                          require:
                            description: 'Which of the picked instances must succeed: all, any one, or only the
                              last. Defaults to All.'
                            type: string
                            enum:
                            - All
                            - Any
                            - Last
                          onFailure:
                            description: 'What to do when failed, cancelled or skipped instances make `require`
                              unreachable: wait for their repair, start once all picked have ended, or cancel this
                              instance. Defaults to Wait.'
                            type: string
                            enum:
                            - Wait
                            - Continue
                            - Cancel
                          onMissing:
                            description: 'What to do about a picked time outside the upstream''s lifetime that was
                              never backfilled: skip this instance, wait until that time is backfilled or marked,
                              or leave it out. Defaults to Skip.'
                            type: string
                            enum:
                            - Skip
                            - Wait
                            - Ignore
                          onRerun:
                            description: 'What to do about an instance that is stale because a picked one has succeeded
                              again since it started: make the job unhealthy for 24 hours, run the instance again,
                              or nothing. Defaults to Report.'
                            type: string
                            enum:
                            - Report
                            - Rerun
                            - Ignore
                          optionalBefore:
                            description: A Pipeline writes this when the upstream task was added later than this
                              one. For earlier planned times, an upstream instance that was never scheduled is not
                              waited for.
                            type: string
                            format: date-time
                          onlyBefore:
                            description: A Pipeline writes this when a task was inserted between the two. It keeps
                              their order for earlier planned times, and the dependency does not apply to later
                              ones.
                            type: string
                            format: date-time
                        x-kubernetes-validations:
                        - message: 'rule Window needs a window, like {unit: Day, offset: -1}'
                          rule: '!has(self.rule) || self.rule != ''Window'' || has(self.window)'
                        - message: 'a window needs rule: Window'
                          rule: (has(self.rule) && self.rule == 'Window') || !has(self.window)
                      maxItems: 100
                    external:
                      description: 'The task is an approval, or is done elsewhere: each instance waits until it
                        is marked. It cannot change.'
                      type: boolean
                    historyFrom:
                      description: 'For a rename: the task that this one replaces, or any ScheduledJob, whose history
                        it takes over.'
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    image:
                      description: Replaces the image of the template's first container.
                      type: string
                      minLength: 1
                    command:
                      description: Replaces that container's command.
                      type: array
                      items:
                        type: string
                    args:
                      description: Replaces its arguments.
                      type: array
                      items:
                        type: string
                    env:
                      description: Adds to its variables, and replaces those of the same name.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    resources:
                      description: Replaces its requests and limits.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    outputs:
                      description: The values that it hands on. Its first container writes them as one JSON object
                        to the file `$RONDO_OUTPUT`. Whoever may read the Run can read them, so they are no place
                        for secrets.
                      type: array
                      items:
                        type: string
                        maxLength: 63
                        pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                      maxItems: 10
                    inputs:
                      description: 'Outputs of tasks before this one. Each becomes a variable: a string as it is,
                        and anything else as JSON.'
                      type: array
                      items:
                        type: string
                        maxLength: 63
                        pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                      maxItems: 20
                    onlyIf:
                      description: Skip the task, with no pod, unless a parameter or an output passes this test.
                      type: object
                      required:
                      - name
                      properties:
                        name:
                          description: A parameter, or an output of a task before this one.
                          type: string
                          maxLength: 63
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                        in:
                          description: 'Run only if the value is one of these. They are text: quote a number, `true`
                            and `false`.'
                          type: array
                          items:
                            type: string
                            maxLength: 256
                          maxItems: 50
                          minItems: 1
                        notIn:
                          description: Run only if the value is none of these.
                          type: array
                          items:
                            type: string
                            maxLength: 256
                          maxItems: 50
                          minItems: 1
                      x-kubernetes-validations:
                      - message: give either in or notIn
                        rule: has(self.__in__) != has(self.notIn)
                    forEach:
                      description: Run one pod for each item, with `RONDO_ITEM` and `RONDO_ITEM_INDEX`.
                      type: object
                      properties:
                        in:
                          description: A parameter, or an output of a task before this one, that is a JSON list,
                            or a number N for 0 to N-1.
                          type: string
                          maxLength: 63
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                        items:
                          description: 'The items themselves. They are text: quote a number.'
                          type: array
                          items:
                            type: string
                            maxLength: 256
                          maxItems: 1000
                        parallelism:
                          description: How many items run at a time.
                          type: integer
                          format: int64
                          default: 4
                          maximum: 1000
                          minimum: 1
                      x-kubernetes-validations:
                      - message: give either in or items
                        rule: has(self.__in__) != has(self.items)
                    run:
                      description: Start a Run of another Pipeline, in place of a pod. A task cannot gain or lose
                        this.
                      type: object
                      required:
                      - pipeline
                      properties:
                        pipeline:
                          description: Another Pipeline of this namespace.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        parameters:
                          description: Values for its parameters. It also gets those of this task's parameters and
                            inputs that it declares.
                          type: object
                          additionalProperties:
                            type: string
                            maxLength: 256
                          maxProperties: 20
                        wait:
                          description: The task ends as that Run does. If false, it succeeds once that Pipeline
                            has accepted the Run.
                          type: boolean
                          default: true
                    suspend:
                      description: Suspends this task alone. A suspended Pipeline suspends every task, whatever
                        this says.
                      type: boolean
                    maxConcurrent:
                      description: Replaces the Pipeline's `maxConcurrent` for this task.
                      type: integer
                      format: int64
                      maximum: 50
                      minimum: 1
                    startingDeadlineSeconds:
                      description: Skip this task in a scheduled run if it has not started this long after the planned
                        time. The run then fails.
                      type: integer
                      format: int64
                      minimum: 0
                    pendingTimeoutSeconds:
                      description: Replaces the Pipeline's `pendingTimeoutSeconds` for this task.
                      type: integer
                      format: int64
                      maximum: 316224000
                      minimum: 1
                    dueAfterSeconds:
                      description: Replaces the Pipeline's `dueAfterSeconds` for this task.
                      type: integer
                      format: int64
                      maximum: 316224000
                      minimum: 1
                    dependsOnPrevious:
                      description: Replaces the Pipeline's `dependsOnPrevious` for this task.
                      type: boolean
                    allowDependentsFrom:
                      description: Replaces the Pipeline's `allowDependentsFrom` for this task.
                      type: array
                      items:
                        type: string
                        maxLength: 63
                        pattern: ^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                      maxItems: 200
                    retry:
                      description: Replaces the Pipeline's `retry` for this task.
                      type: object
                      required:
                      - limit
                      properties:
                        limit:
                          description: How many more Jobs an instance may get after its first has failed.
                          type: integer
                          format: int64
                          maximum: 1000
                          minimum: 0
                        initialSeconds:
                          description: The delay before the second try, counted from the failure.
                          type: integer
                          format: int64
                          default: 60
                          maximum: 316224000
                          minimum: 0
                        factor:
                          description: Each further delay is this many times the one before.
                          type: number
                          default: 2
                          maximum: 100
                          minimum: 1
                        maxSeconds:
                          description: The longest delay. It never cuts `initialSeconds`.
                          type: integer
                          format: int64
                          default: 3600
                          maximum: 316224000
                          minimum: 0
                    skipExitCode:
                      description: Replaces the Pipeline's `skipExitCode` for this task.
                      type: integer
                      format: int64
                      maximum: 255
                      minimum: 1
                    parameters:
                      description: Replaces the Pipeline's `parameters` for this task.
                      type: array
                      items:
                        type: object
                        required:
                        - name
                        - default
                        properties:
                          name:
                            description: The name of the variable that every container gets.
                            type: string
                            maxLength: 63
                            pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          default:
                            description: 'Its value unless a run overrides it. It is text: quote a number, and `$(X)`
                              in it is not expanded.'
                            type: string
                            maxLength: 256
                          allowed:
                            description: The only values that it may have. Leave this out to allow any.
                            type: array
                            items:
                              type: string
                              maxLength: 256
                            maxItems: 50
                          description:
                            description: What it is for.
                            type: string
                            maxLength: 500
                        x-kubernetes-validations:
                        - message: 'names that begin with RONDO_ are Rondo''s own: choose another'
                          rule: '!self.name.startsWith(''RONDO_'')'
                      maxItems: 20
                    pool:
                      description: Replaces the Pipeline's `pool` for this task.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    priority:
                      description: Replaces the Pipeline's `priority` for this task.
                      type: integer
                      format: int64
                      maximum: 1000000
                      minimum: -1000000
                    successfulJobsHistoryLimit:
                      description: Replaces the Pipeline's `successfulJobsHistoryLimit` for this task.
                      type: integer
                      format: int64
                      minimum: 0
                    failedJobsHistoryLimit:
                      description: Replaces the Pipeline's `failedJobsHistoryLimit` for this task.
                      type: integer
                      format: int64
                      minimum: 0
                    jobTemplate:
                      description: Replaces the Pipeline's `jobTemplate` for this task.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: 'an external task runs no pod: remove its jobTemplate, image, command, args, env and
                      resources'
                    rule: '!has(self.external) || !self.external || !(has(self.jobTemplate) || has(self.image) ||
                      has(self.command) || has(self.args) || has(self.env) || has(self.resources))'
                  - message: 'a task with run has no pod: remove its jobTemplate, image, command, args, env, resources,
                      pool, forEach, outputs and external'
                    rule: '!has(self.run) || !((has(self.external) && self.external) || has(self.jobTemplate) ||
                      has(self.image) || has(self.command) || has(self.args) || has(self.env) || has(self.resources)
                      || has(self.pool) || has(self.forEach) || (has(self.outputs) && size(self.outputs) > 0))'
                  - message: 'a teardown runs whatever became of the tasks before it: remove its onFailure and onSkip'
                    rule: '!has(self.teardownOf) || !(has(self.onFailure) || has(self.onSkip))'
                maxItems: 200
                minItems: 1
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            x-kubernetes-validations:
            - message: 'schedule takes no TZ= or CRON_TZ= prefix: set timeZone instead'
              rule: '!has(self.schedule) || !self.schedule.contains(''TZ='')'
            - message: '@every is not supported, because it names no fixed times: write a cron expression'
              rule: '!has(self.schedule) || !self.schedule.startsWith(''@every'')'
            - message: 'external cannot change: create a new job'
              rule: has(self.jobTemplate) == has(oldSelf.jobTemplate)
            - message: catchUp needs a startAt to catch up from
              rule: '!self.catchUp || has(self.startAt)'
            - message: endAt must be after startAt
              rule: '!has(self.startAt) || !has(self.endAt) || self.startAt < self.endAt'
          status:
            description: The latest runs, and what the operator needs to keep the tasks in step.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this status reflects.
                type: integer
                format: int64
              conditions:
                description: Ready is True once every task's job is written, and none reports a mistake. Stalled
                  is a mistake in the spec. Healthy is False when a person should look.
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
              nextScheduleTime:
                description: The next planned time.
                type: string
                format: date-time
              lastRunTasks:
                description: The tasks of the latest run by state, in words.
                type: string
              runs:
                description: The latest planned and manual runs, newest first. A run's state is at most a few seconds
                  behind, and its counts up to five minutes while it runs. Its Run has them sooner.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      description: Its Run, if it has begun and that is still kept.
                      type: string
                    plannedTime:
                      description: The time that the run stands for.
                      type: string
                      format: date-time
                    trigger:
                      description: What asked for it. One of schedule, manual, backfill.
                      type: string
                    state:
                      description: Where it stands as a whole. One of Waiting, Queued, Running, Succeeded, Failed,
                        Cancelled, Skipped.
                      type: string
                    tasks:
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
                  x-kubernetes-preserve-unknown-fields: true
              queuedRuns:
                description: How many runs could start, and wait for their turn.
                type: integer
                format: int64
              unhealthy:
                description: Of the tasks that are not healthy, the one nearest the root cause.
                type: object
                properties:
                  name:
                    description: The task.
                    type: string
                  reason:
                    description: The reason of its job's Healthy condition.
                    type: string
                  message:
                    description: The message of that condition.
                    type: string
                  others:
                    description: How many more tasks are not healthy.
                    type: integer
                    format: int64
                x-kubernetes-preserve-unknown-fields: true
              reapproval:
                description: A Run whose approval has been withdrawn, while other runs are queued behind it.
                type: string
              failedRun:
                description: The newest Run that has failed or was cut short, and has not been repaired, marked
                  or cancelled.
                type: object
                properties:
                  name:
                    description: The Run.
                    type: string
                  reason:
                    description: The reason of its Healthy condition.
                    type: string
                  message:
                    description: The message of that condition.
                    type: string
                  others:
                    description: How many more Runs are not healthy.
                    type: integer
                    format: int64
                x-kubernetes-preserve-unknown-fields: true
              missedTimes:
                description: The scheduled runs that the tasks are to skip because of `startingDeadlineSeconds`,
                  compressed.
                type: string
              supersededTimes:
                description: Those that they are to skip because of `concurrencyPolicy`.
                type: string
              lastHandledRunNow:
                description: The last value of the `rondo.dev/run-now` annotation that was answered.
                type: string
              runNowRefusal:
                description: Why that value started no run, if it did not.
                type: string
              lastHandledDetails:
                description: The `id` of the last `rondo.dev/run-now-details` that came with their value. Later
                  requests ignore them.
                type: string
              manualRuns:
                description: The manual runs that are under way, so that one whose Run is deleted still gets its
                  teardowns.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      description: Its Run.
                      type: string
                    attempt:
                      description: The `status.attempt` of that Run, once it exists.
                      type: string
                    plannedTime:
                      description: The time that it stands for.
                      type: string
                      format: date-time
                    runNow:
                      description: The value of `rondo.dev/run-now` that asked for it.
                      type: string
                    by:
                      description: Who asked for it.
                      type: string
                    note:
                      description: Why.
                      type: string
                    parameters:
                      description: The parameters that it overrides.
                      type: object
                      additionalProperties:
                        type: string
                    id:
                      description: 'Only from release 0.2.0, until it has a Run: what its tasks'' jobs were asked
                        with.'
                      type: string
                    results:
                      description: 'Likewise: the state of each entry of `status.tasks`, as one character.'
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
              createdAt:
                description: When the Pipeline was first valid, which a restore from backup does not change.
                type: string
                format: date-time
              schedules:
                description: The schedule in force, after those that planned earlier runs.
                type: array
                items:
                  type: object
                  properties:
                    after:
                      description: The schedule plans the times after this one. The first schedule has no beginning.
                      type: string
                      format: date-time
                    plansFrom:
                      description: When it takes over instead, if at the edit it would have repeated or lost a run
                        on working days.
                      type: string
                      format: date-time
                    schedule:
                      description: The cron expression.
                      type: string
                    timeZone:
                      description: Its zone.
                      type: string
                    period:
                      description: Its period. One of Minute, Hour, DiscreteHours, Day, Week, Month.
                      type: string
                    calendar:
                      description: The working days on which it planned, if the job named a Calendar.
                      type: object
                      properties:
                        ifClosed:
                          description: What became of a time on a day that was not worked. One of Skip, Next, Previous.
                          type: string
                        businessDay:
                          description: Which working day of the month was planned.
                          type: integer
                          format: int64
                        workdays:
                          description: The working week that `exceptions` are counted against. Absent until a Calendar
                            has been read.
                          type: array
                          items:
                            type: string
                            description: One of Mon, Tue, Wed, Thu, Fri, Sat, Sun.
                        exceptions:
                          description: The dates that are planned otherwise than that week would have it, compressed.
                          type: string
                        knownFrom:
                          description: The Calendar does not say what is planned before this time.
                          type: string
                          format: date-time
                        knownBefore:
                          description: The Calendar does not say what is planned from this time on.
                          type: string
                          format: date-time
                        source:
                          description: A digest of the Calendar as it was last read. Absent while there is no valid
                            Calendar.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-preserve-unknown-fields: true
              tasks:
                description: The tasks, and the removed ones whose jobs still exist.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      description: The task.
                      type: string
                    since:
                      description: When it began, if not with the Pipeline.
                      type: string
                      format: date-time
                    created:
                      description: Its job has existed, so a job that is missing now has been deleted with its history.
                      type: boolean
                    restarted:
                      description: Its job was deleted and created again, so `historyFrom` no longer applies.
                      type: boolean
                    historyFrom:
                      description: The job whose history it takes over.
                      type: string
                    removal:
                      description: Set once it has been removed, for as long as a run that began with it needs its
                        job.
                      type: object
                      properties:
                        isNeeded:
                          description: A run that began with it has not ended, or may be repaired.
                          type: boolean
                        plannedTimes:
                          description: The scheduled and backfilled runs that had begun when the task was removed.
                          type: array
                          items:
                            type: string
                            format: date-time
                        after:
                          description: The tasks that it came after.
                          type: array
                          items:
                            type: string
                        followers:
                          description: The tasks that came after it.
                          type: array
                          items:
                            type: string
                      x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-preserve-unknown-fields: true
              clearedJobs:
                description: The jobs that have this generation's spec, each as a digest of its UID and generation.
                  No other starts a Job.
                type: array
                items:
                  type: string
              templateSeals:
                description: Digests of the templates that it has given its jobs. A job runs no other packed template.
                type: string
              editedAt:
                description: When the edit was saved, until `schedules` and `tasks` have taken it in.
                type: string
                format: date-time
              lastValidSpec:
                description: The last spec without a mistake, compressed. The tasks go on by it while the Pipeline
                  is Stalled.
                type: string
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-map-type: atomic
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name may have at most 63 characters: shorten it'
