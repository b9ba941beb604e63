# Generated from operator/rondo/api by `python -m rondo.api.generate`. Change the models, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scheduledjobs.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: rondo.dev
  scope: Namespaced
  names:
    kind: ScheduledJob
    listKind: ScheduledJobList
    plural: scheduledjobs
    singular: scheduledjob
    shortNames:
    - sj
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
    - name: Period
      type: string
      jsonPath: .status.period
    - name: Suspend
      type: boolean
      jsonPath: .spec.suspend
    - name: Last
      type: string
      jsonPath: .status.newestResult
    - name: Waiting
      type: integer
      jsonPath: .status.waitingCount
    - name: Queued
      type: integer
      jsonPath: .status.queuedCount
    - name: Running
      type: integer
      jsonPath: .status.runningCount
    - name: Next
      type: string
      jsonPath: .status.nextScheduleTime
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
      jsonPath: .status.summary
      priority: 1
    schema:
      openAPIV3Schema:
        description: A periodic job whose instances can wait for instances of other jobs.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            description: rondo.dev/v1alpha1
            type: string
          kind:
            description: ScheduledJob
            type: string
          metadata:
            type: object
          spec:
            description: When the job runs, what it waits for, and what it does.
            type: object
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
              concurrencyPolicy:
                description: 'Queue drops no instance and starts the oldest ready one first. Allow, Forbid and Replace
                  are a CronJob''s: of several missed times, only the newest runs.'
                type: string
                enum:
                - Queue
                - Allow
                - Forbid
                - Replace
                default: Queue
              maxConcurrent:
                description: How many instances may run at a time under Queue.
                type: integer
                format: int64
                default: 1
                maximum: 50
                minimum: 1
              startingDeadlineSeconds:
                description: Skip an instance that has not started this long after its planned time. Waiting counts.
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
              dependsOn:
                description: The ScheduledJobs whose instances this job's instances wait for.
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
                      description: Which of the upstream's instances each instance of this job waits for. Defaults
                        to Natural.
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
                          description: Moves both ends of the window later by this many minutes. Defaults to 0.
                          type: integer
                          format: int64
                          maximum: 44640
                          minimum: -44640
                        timeZone:
                          description: The IANA zone of the units. Defaults to this job's.
                          type: string
                          maxLength: 64
                    require:
                      description: 'Which of the picked instances must succeed: all, any one, or only the last.
                        Defaults to All.'
                      type: string
                      enum:
                      - All
                      - Any
                      - Last
                    onFailure:
                      description: 'What to do when failed, cancelled or skipped instances make `require` unreachable:
                        wait for their repair, start once all picked have ended, or cancel this instance. Defaults
                        to Wait.'
                      type: string
                      enum:
                      - Wait
                      - Continue
                      - Cancel
                    onMissing:
                      description: 'What to do about a picked time outside the upstream''s lifetime that was never
                        backfilled: skip this instance, wait until that time is backfilled or marked, or leave it
                        out. Defaults to Skip.'
                      type: string
                      enum:
                      - Skip
                      - Wait
                      - Ignore
                    onRerun:
                      description: 'What to do about an instance that is stale because a picked one has succeeded
                        again since it started: make the job unhealthy for 24 hours, run the instance again, or
                        nothing. Defaults to Report.'
                      type: string
                      enum:
                      - Report
                      - Rerun
                      - Ignore
                    optionalBefore:
                      description: A Pipeline writes this when the upstream task was added later than this one.
                        For earlier planned times, an upstream instance that was never scheduled is not waited for.
                      type: string
                      format: date-time
                    onlyBefore:
                      description: A Pipeline writes this when a task was inserted between the two. It keeps their
                        order for earlier planned times, and the dependency does not apply to later ones.
                      type: string
                      format: date-time
                  x-kubernetes-validations:
                  - message: 'rule Window needs a window, like {unit: Day, offset: -1}'
                    rule: '!has(self.rule) || self.rule != ''Window'' || has(self.window)'
                  - message: 'a window needs rule: Window'
                    rule: (has(self.rule) && self.rule == 'Window') || !has(self.window)
                maxItems: 300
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
              historyFrom:
                description: 'For a rename: begin with the outcomes, schedules, lifetime and record of runs of this
                  job, once it is suspended and runs nothing.'
                type: string
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
              external:
                description: 'The work is an approval, or is done elsewhere: each instance waits until it is marked.
                  It cannot change.'
                type: boolean
              task:
                description: A Pipeline writes this on the jobs of its tasks. Their `jobTemplate` has only `packed`,
                  which is the template as JSON, compressed with zlib, in base64.
                type: object
                required:
                - pipeline
                - name
                properties:
                  after:
                    description: The tasks that it follows.
                    type: array
                    items:
                      type: string
                      maxLength: 63
                    maxItems: 200
                  afterRemoved:
                    description: The removed tasks that it still follows, in the runs that began with them.
                    type: array
                    items:
                      type: string
                      maxLength: 63
                    maxItems: 200
                  needs:
                    description: The entries of its `dependsOn` that pick another task of the same run.
                    type: array
                    items:
                      type: object
                      required:
                      - task
                      properties:
                        task:
                          description: The task whose instance of the same run it picks.
                          type: string
                          maxLength: 63
                        onFailure:
                          description: As in that entry of `dependsOn`. Defaults to Wait.
                          type: string
                          enum:
                          - Wait
                          - Continue
                          - Cancel
                        onMissing:
                          description: As in that entry of `dependsOn`. Defaults to Skip.
                          type: string
                          enum:
                          - Skip
                          - Wait
                          - Ignore
                        onRerun:
                          description: As in that entry of `dependsOn`. Defaults to Report.
                          type: string
                          enum:
                          - Report
                          - Rerun
                          - Ignore
                    maxItems: 100
                  continuesOnFailure:
                    description: 'The task has `onFailure: Continue`. Defaults to false.'
                    type: boolean
                  onSkip:
                    description: What a skipped task in `after` means for it. Defaults to Skip.
                    type: string
                    enum:
                    - Skip
                    - Join
                    - Continue
                  onRerun:
                    description: What it does when a task in `after` has succeeded again. Defaults to Report.
                    type: string
                    enum:
                    - Report
                    - Rerun
                    - Ignore
                  teardownOf:
                    description: The setup task that it undoes.
                    type: string
                    maxLength: 63
                  teardowns:
                    description: The teardown tasks whose setup it is or relies on.
                    type: array
                    items:
                      type: string
                      maxLength: 63
                    maxItems: 200
                  sources:
                    description: The outputs that it reads.
                    type: array
                    items:
                      type: object
                      required:
                      - name
                      - task
                      properties:
                        name:
                          description: The output.
                          type: string
                        task:
                          description: The task that writes it.
                          type: string
                          maxLength: 63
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
                        description: A parameter, or an output of a task before this one, that is a JSON list, or
                          a number N for 0 to N-1.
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
                        description: How many items run at a time. Defaults to 4.
                        type: integer
                        format: int64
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
                        description: The task ends as that Run does. If false, it succeeds once that Pipeline has
                          accepted the Run. Defaults to true.
                        type: boolean
                  pipeline:
                    description: The Pipeline.
                    type: string
                    maxLength: 63
                  name:
                    description: The task.
                    type: string
                    maxLength: 63
                  schedules:
                    description: The Pipeline's schedules so far, so that an edit holds for every task from the
                      same instant.
                    type: array
                    items:
                      type: object
                      required:
                      - schedule
                      - timeZone
                      - period
                      properties:
                        after:
                          description: The schedule plans the times after this one. The first schedule has no beginning.
                          type: string
                          format: date-time
                        plansFrom:
                          description: When it takes over instead, if at the edit it would have repeated or lost
                            a run on working days.
                          type: string
                          format: date-time
                        schedule:
                          description: The cron expression.
                          type: string
                        timeZone:
                          description: Its zone.
                          type: string
                        period:
                          description: Its period.
                          type: string
                          enum:
                          - Minute
                          - Hour
                          - DiscreteHours
                          - Day
                          - Week
                          - Month
                        calendar:
                          description: The working days on which it planned, if the job named a Calendar.
                          type: object
                          properties:
                            ifClosed:
                              description: What became of a time on a day that was not worked. Defaults to Skip.
                              type: string
                              enum:
                              - Skip
                              - Next
                              - Previous
                            businessDay:
                              description: Which working day of the month was planned.
                              type: integer
                              format: int64
                            workdays:
                              description: The working week that `exceptions` are counted against. Absent until
                                a Calendar has been read.
                              type: array
                              items:
                                type: string
                                enum:
                                - Mon
                                - Tue
                                - Wed
                                - Thu
                                - Fri
                                - Sat
                                - Sun
                            exceptions:
                              description: The dates that are planned otherwise than that week would have it, compressed.
                              type: string
                              maxLength: 16384
                            knownFrom:
                              description: The Calendar does not say what is planned before this time.
                              type: string
                              format: date-time
                            knownBefore:
                              description: The Calendar does not say what is planned from this time on.
                              type: string
                              format: date-time
                            source:
                              description: A digest of the Calendar as it was last read. Absent while there is no
                                valid Calendar.
                              type: string
                              maxLength: 64
                    maxItems: 33
                  frozen:
                    description: The Pipeline is about to change its schedule, and waits until the job has recorded
                      what it has started. Defaults to false.
                    type: boolean
                  removal:
                    description: The task has been removed, and runs only in the runs that had begun.
                    type: object
                    properties:
                      isNeeded:
                        description: A run that began with it has not ended, or may be repaired. Defaults to false.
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
                          maxLength: 63
                      followers:
                        description: The tasks that came after it.
                        type: array
                        items:
                          type: string
                          maxLength: 63
                x-kubernetes-map-type: atomic
              jobTemplate:
                description: 'The Job to create for each instance, as in a CronJob: see `kubectl explain cronjob.spec.jobTemplate`.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: 'schedule takes no TZ= or CRON_TZ= prefix: set timeZone instead'
              rule: '!has(self.schedule) || !self.schedule.contains(''TZ='')'
            - message: '@every is not supported, because it names no fixed times: write a cron expression'
              rule: '!has(self.schedule) || !self.schedule.startsWith(''@every'')'
            - message: 'dependsOn needs a schedule, because it matches instances by planned time: add one, or remove
                dependsOn'
              rule: has(self.schedule) || !has(self.dependsOn) || size(self.dependsOn) == 0
            - message: 'dependsOnPrevious needs concurrencyPolicy: Queue'
              rule: '!self.dependsOnPrevious || self.concurrencyPolicy == ''Queue'''
            - message: 'jobTemplate is required: add one, or set external: true for work that is done elsewhere'
              rule: has(self.jobTemplate) || (has(self.external) && self.external) || (has(self.task) && has(self.task.run))
            - message: 'an external job runs no pod: remove jobTemplate'
              rule: '!has(self.jobTemplate) || !has(self.external) || !self.external'
            - message: 'external cannot change: create a new job'
              rule: has(self.jobTemplate) == has(oldSelf.jobTemplate)
            - message: dependsOn may have at most 100 entries
              rule: has(self.task) || !has(self.dependsOn) || size(self.dependsOn) <= 100
            - message: catchUp needs a startAt to catch up from
              rule: '!self.catchUp || has(self.startAt)'
            - message: endAt must be after startAt
              rule: '!has(self.startAt) || !has(self.endAt) || self.startAt < self.endAt'
          status:
            description: What the operator has recorded. It is the only copy of the job's history.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this status reflects.
                type: integer
                format: int64
              conditions:
                description: Ready is about the configuration, not outcomes. Stalled is a mistake in the spec. Late
                  follows `dueAfterSeconds`. Healthy is False when a person should look.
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
                description: One line on what most needs attention.
                type: string
              period:
                description: The period, given or inferred. One of Minute, Hour, DiscreteHours, Day, Week, Month.
                type: string
              nextScheduleTime:
                description: The next planned time.
                type: string
                format: date-time
              lastScheduleTime:
                description: The latest planned time for which a Job was created on schedule.
                type: string
                format: date-time
              lastSuccessfulTime:
                description: When a Job last succeeded.
                type: string
                format: date-time
              lastResult:
                description: The outcome of the instance that ended last. One of Waiting, Queued, Running, Succeeded,
                  Failed, Cancelled, Skipped.
                type: string
              newestResult:
                description: The outcome of the newest planned time that has ended, in whatever order instances
                  ended or were repaired. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled, Skipped.
                type: string
              newestResultTime:
                description: That planned time.
                type: string
                format: date-time
              unrepaired:
                description: A failure that nobody has rerun or marked, if it is of the newest planned time that
                  has ended or happened in the last 24 hours.
                type: object
                properties:
                  plannedTime:
                    description: The time that the instance stands for.
                    type: string
                    format: date-time
                  state:
                    description: Where it stands. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                      Skipped.
                    type: string
                  reason:
                    description: Why, as one CamelCase word.
                    type: string
                  message:
                    description: Why, for people.
                    type: string
                  trigger:
                    description: What asked for it. One of schedule, manual, backfill.
                    type: string
                  attempt:
                    description: Tells a manual run or a Backfill's run from others of the same planned time.
                    type: string
                  job:
                    description: The name of its Kubernetes Job.
                    type: string
                  childRun:
                    description: The Run that a task with `run` has started, in place of a Job.
                    type: string
                  wasStale:
                    description: It was stale when this try began, so all of its child Run is repeated.
                    type: boolean
                  ticket:
                    description: In a start in two steps, tells that Job from one of the same name that was created
                      late.
                    type: string
                  startedAt:
                    description: When its Job was created.
                    type: string
                    format: date-time
                  pendingSince:
                    description: When its pod was last held by a queueing system, a quota or a webhook that was
                      down.
                    type: string
                    format: date-time
                  partlyFinishedAt:
                    description: When a container of its pod exited, while another still runs.
                    type: string
                    format: date-time
                  finishedAt:
                    description: When it ended.
                    type: string
                    format: date-time
                  waitingFor:
                    description: The upstream instances that it waits for.
                    type: array
                    items:
                      type: object
                      properties:
                        job:
                          description: The upstream job, as namespace/name.
                          type: string
                        plannedTimes:
                          description: The first few of its instances that are waited for.
                          type: array
                          items:
                            type: string
                            format: date-time
                        count:
                          description: How many of its instances are waited for.
                          type: integer
                          format: int64
                      x-kubernetes-preserve-unknown-fields: true
                  try:
                    description: Which try this is, from the second on.
                    type: integer
                    format: int64
                  items:
                    description: How far the items of a task with `forEach` have come.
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
                        description: What the items have written, compressed, until all have succeeded. A full status
                          leaves this to the Run.
                        type: string
                    x-kubernetes-preserve-unknown-fields: true
                  evictions:
                    description: How many of its tries were cut short because a pod was taken away. The first ten
                      use up no `retry.limit`.
                    type: integer
                    format: int64
                  clearedPods:
                    description: How many succeeded pods of its running Job have gone, with no sign that they were
                      stopped half way.
                    type: integer
                    format: int64
                  exitCode:
                    description: The exit code of the container that ended it. While it runs, that of the last one
                      to be restarted in place.
                    type: integer
                    format: int64
                  failedTry:
                    description: 'While it waits for a retry: how the try before failed.'
                    type: object
                    properties:
                      at:
                        description: When it failed.
                        type: string
                        format: date-time
                      reason:
                        description: Why, as one CamelCase word.
                        type: string
                      message:
                        description: Why, for people.
                        type: string
                      exitCode:
                        description: The exit code of the container that failed.
                        type: integer
                        format: int64
                    x-kubernetes-preserve-unknown-fields: true
                  nextTryTime:
                    description: When the retry is due. On a failed try whose pods have yet to go, it says that
                      a retry follows.
                    type: string
                    format: date-time
                  parameters:
                    description: The parameters that an unfinished manual run overrides.
                    type: object
                    additionalProperties:
                      type: string
                  outputs:
                    description: 'In `results`: the values that it hands on.'
                    type: object
                    additionalProperties:
                      type: string
                x-kubernetes-preserve-unknown-fields: true
              blocked:
                description: The oldest instance that waits for something that only a person can fix.
                type: object
                properties:
                  plannedTime:
                    description: The time that the instance stands for.
                    type: string
                    format: date-time
                  state:
                    description: Where it stands. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                      Skipped.
                    type: string
                  reason:
                    description: Why, as one CamelCase word.
                    type: string
                  message:
                    description: Why, for people.
                    type: string
                  trigger:
                    description: What asked for it. One of schedule, manual, backfill.
                    type: string
                  attempt:
                    description: Tells a manual run or a Backfill's run from others of the same planned time.
                    type: string
                  job:
                    description: The name of its Kubernetes Job.
                    type: string
                  childRun:
                    description: The Run that a task with `run` has started, in place of a Job.
                    type: string
                  wasStale:
                    description: It was stale when this try began, so all of its child Run is repeated.
                    type: boolean
                  ticket:
                    description: In a start in two steps, tells that Job from one of the same name that was created
                      late.
                    type: string
                  startedAt:
                    description: When its Job was created.
                    type: string
                    format: date-time
                  pendingSince:
                    description: When its pod was last held by a queueing system, a quota or a webhook that was
                      down.
                    type: string
                    format: date-time
                  partlyFinishedAt:
                    description: When a container of its pod exited, while another still runs.
                    type: string
                    format: date-time
                  finishedAt:
                    description: When it ended.
                    type: string
                    format: date-time
                  waitingFor:
                    description: The upstream instances that it waits for.
                    type: array
                    items:
                      type: object
                      properties:
                        job:
                          description: The upstream job, as namespace/name.
                          type: string
                        plannedTimes:
                          description: The first few of its instances that are waited for.
                          type: array
                          items:
                            type: string
                            format: date-time
                        count:
                          description: How many of its instances are waited for.
                          type: integer
                          format: int64
                      x-kubernetes-preserve-unknown-fields: true
                  try:
                    description: Which try this is, from the second on.
                    type: integer
                    format: int64
                  items:
                    description: How far the items of a task with `forEach` have come.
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
                        description: What the items have written, compressed, until all have succeeded. A full status
                          leaves this to the Run.
                        type: string
                    x-kubernetes-preserve-unknown-fields: true
                  evictions:
                    description: How many of its tries were cut short because a pod was taken away. The first ten
                      use up no `retry.limit`.
                    type: integer
                    format: int64
                  clearedPods:
                    description: How many succeeded pods of its running Job have gone, with no sign that they were
                      stopped half way.
                    type: integer
                    format: int64
                  exitCode:
                    description: The exit code of the container that ended it. While it runs, that of the last one
                      to be restarted in place.
                    type: integer
                    format: int64
                  failedTry:
                    description: 'While it waits for a retry: how the try before failed.'
                    type: object
                    properties:
                      at:
                        description: When it failed.
                        type: string
                        format: date-time
                      reason:
                        description: Why, as one CamelCase word.
                        type: string
                      message:
                        description: Why, for people.
                        type: string
                      exitCode:
                        description: The exit code of the container that failed.
                        type: integer
                        format: int64
                    x-kubernetes-preserve-unknown-fields: true
                  nextTryTime:
                    description: When the retry is due. On a failed try whose pods have yet to go, it says that
                      a retry follows.
                    type: string
                    format: date-time
                  parameters:
                    description: The parameters that an unfinished manual run overrides.
                    type: object
                    additionalProperties:
                      type: string
                  outputs:
                    description: 'In `results`: the values that it hands on.'
                    type: object
                    additionalProperties:
                      type: string
                x-kubernetes-preserve-unknown-fields: true
              blockedTimes:
                description: The planned times of such instances, compressed, so that dependents know that they
                  are blocked too.
                type: string
              stale:
                description: The instances that were built on data which has since been corrected.
                type: object
                properties:
                  count:
                    description: How many instances are stale.
                    type: integer
                    format: int64
                  unmended:
                    description: 'How many of them have `onRerun: Report`, and are in no repair.'
                    type: integer
                    format: int64
                  first:
                    description: The planned time of the first of those.
                    type: string
                    format: date-time
                  last:
                    description: That of the last.
                    type: string
                    format: date-time
                  reportedUntil:
                    description: Until when they make the job unhealthy.
                    type: string
                    format: date-time
                  upstream:
                    description: The upstream, as namespace/name, that last made an instance stale.
                    type: string
                  hasStaleUpstream:
                    description: An upstream in this namespace has stale instances too.
                    type: boolean
                x-kubernetes-preserve-unknown-fields: true
              unusableUpstream:
                description: The upstream, as namespace/name, because of which the job is not Ready.
                type: string
              awaitedMarks:
                description: The instances of an external job whose turn for a mark has come.
                type: object
                properties:
                  times:
                    description: The newest planned times that wait for nothing but a mark, compressed.
                    type: string
                  count:
                    description: How many instances have ever begun to wait so, manual ones included.
                    type: integer
                    format: int64
                  at:
                    description: When the last began to.
                    type: string
                    format: date-time
                x-kubernetes-preserve-unknown-fields: true
              refusal:
                description: Why Kubernetes does not create the job's Jobs or their pods, for as long as it does
                  not.
                type: object
                properties:
                  reason:
                    description: The kind of refusal, as one CamelCase word.
                    type: string
                  message:
                    description: What Kubernetes answered.
                    type: string
                  since:
                    description: When the refusals began.
                    type: string
                    format: date-time
                x-kubernetes-preserve-unknown-fields: true
              waitingCount:
                description: Instances whose time has come and whose dependencies do not hold. A task leaves it
                  out while it has nothing to do but wait, from `nextScheduleTime` and for up to an hour, for the
                  tasks before it.
                type: integer
                format: int64
              queuedCount:
                description: Instances that are ready and wait for their turn.
                type: integer
                format: int64
              runningCount:
                description: Instances with an unfinished Job.
                type: integer
                format: int64
              lateCount:
                description: Unfinished instances that are past `dueAfterSeconds`.
                type: integer
                format: int64
              oldestWaitingTime:
                description: The planned time of the oldest waiting instance.
                type: string
                format: date-time
              active:
                description: Instances whose Job is running or being stopped, and queued manual ones and retries.
                type: array
                items:
                  type: object
                  properties:
                    plannedTime:
                      description: The time that the instance stands for.
                      type: string
                      format: date-time
                    state:
                      description: Where it stands. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                        Skipped.
                      type: string
                    reason:
                      description: Why, as one CamelCase word.
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    trigger:
                      description: What asked for it. One of schedule, manual, backfill.
                      type: string
                    attempt:
                      description: Tells a manual run or a Backfill's run from others of the same planned time.
                      type: string
                    job:
                      description: The name of its Kubernetes Job.
                      type: string
                    childRun:
                      description: The Run that a task with `run` has started, in place of a Job.
                      type: string
                    wasStale:
                      description: It was stale when this try began, so all of its child Run is repeated.
                      type: boolean
                    ticket:
                      description: In a start in two steps, tells that Job from one of the same name that was created
                        late.
                      type: string
                    startedAt:
                      description: When its Job was created.
                      type: string
                      format: date-time
                    pendingSince:
                      description: When its pod was last held by a queueing system, a quota or a webhook that was
                        down.
                      type: string
                      format: date-time
                    partlyFinishedAt:
                      description: When a container of its pod exited, while another still runs.
                      type: string
                      format: date-time
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    waitingFor:
                      description: The upstream instances that it waits for.
                      type: array
                      items:
                        type: object
                        properties:
                          job:
                            description: The upstream job, as namespace/name.
                            type: string
                          plannedTimes:
                            description: The first few of its instances that are waited for.
                            type: array
                            items:
                              type: string
                              format: date-time
                          count:
                            description: How many of its instances are waited for.
                            type: integer
                            format: int64
                        x-kubernetes-preserve-unknown-fields: true
                    try:
                      description: Which try this is, from the second on.
                      type: integer
                      format: int64
                    items:
                      description: How far the items of a task with `forEach` have come.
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
                    evictions:
                      description: How many of its tries were cut short because a pod was taken away. The first
                        ten use up no `retry.limit`.
                      type: integer
                      format: int64
                    clearedPods:
                      description: How many succeeded pods of its running Job have gone, with no sign that they
                        were stopped half way.
                      type: integer
                      format: int64
                    exitCode:
                      description: The exit code of the container that ended it. While it runs, that of the last
                        one to be restarted in place.
                      type: integer
                      format: int64
                    failedTry:
                      description: 'While it waits for a retry: how the try before failed.'
                      type: object
                      properties:
                        at:
                          description: When it failed.
                          type: string
                          format: date-time
                        reason:
                          description: Why, as one CamelCase word.
                          type: string
                        message:
                          description: Why, for people.
                          type: string
                        exitCode:
                          description: The exit code of the container that failed.
                          type: integer
                          format: int64
                      x-kubernetes-preserve-unknown-fields: true
                    nextTryTime:
                      description: When the retry is due. On a failed try whose pods have yet to go, it says that
                        a retry follows.
                      type: string
                      format: date-time
                    parameters:
                      description: The parameters that an unfinished manual run overrides.
                      type: object
                      additionalProperties:
                        type: string
                    outputs:
                      description: 'In `results`: the values that it hands on.'
                      type: object
                      additionalProperties:
                        type: string
                  x-kubernetes-preserve-unknown-fields: true
              unstarted:
                description: The oldest few waiting and queued instances, and what holds them. The rest follow from
                  the schedule.
                type: array
                items:
                  type: object
                  properties:
                    plannedTime:
                      description: The time that the instance stands for.
                      type: string
                      format: date-time
                    state:
                      description: Where it stands. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                        Skipped.
                      type: string
                    reason:
                      description: Why, as one CamelCase word.
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    trigger:
                      description: What asked for it. One of schedule, manual, backfill.
                      type: string
                    attempt:
                      description: Tells a manual run or a Backfill's run from others of the same planned time.
                      type: string
                    job:
                      description: The name of its Kubernetes Job.
                      type: string
                    childRun:
                      description: The Run that a task with `run` has started, in place of a Job.
                      type: string
                    wasStale:
                      description: It was stale when this try began, so all of its child Run is repeated.
                      type: boolean
                    ticket:
                      description: In a start in two steps, tells that Job from one of the same name that was created
                        late.
                      type: string
                    startedAt:
                      description: When its Job was created.
                      type: string
                      format: date-time
                    pendingSince:
                      description: When its pod was last held by a queueing system, a quota or a webhook that was
                        down.
                      type: string
                      format: date-time
                    partlyFinishedAt:
                      description: When a container of its pod exited, while another still runs.
                      type: string
                      format: date-time
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    waitingFor:
                      description: The upstream instances that it waits for.
                      type: array
                      items:
                        type: object
                        properties:
                          job:
                            description: The upstream job, as namespace/name.
                            type: string
                          plannedTimes:
                            description: The first few of its instances that are waited for.
                            type: array
                            items:
                              type: string
                              format: date-time
                          count:
                            description: How many of its instances are waited for.
                            type: integer
                            format: int64
                        x-kubernetes-preserve-unknown-fields: true
                    try:
                      description: Which try this is, from the second on.
                      type: integer
                      format: int64
                    items:
                      description: How far the items of a task with `forEach` have come.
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
                    evictions:
                      description: How many of its tries were cut short because a pod was taken away. The first
                        ten use up no `retry.limit`.
                      type: integer
                      format: int64
                    clearedPods:
                      description: How many succeeded pods of its running Job have gone, with no sign that they
                        were stopped half way.
                      type: integer
                      format: int64
                    exitCode:
                      description: The exit code of the container that ended it. While it runs, that of the last
                        one to be restarted in place.
                      type: integer
                      format: int64
                    failedTry:
                      description: 'While it waits for a retry: how the try before failed.'
                      type: object
                      properties:
                        at:
                          description: When it failed.
                          type: string
                          format: date-time
                        reason:
                          description: Why, as one CamelCase word.
                          type: string
                        message:
                          description: Why, for people.
                          type: string
                        exitCode:
                          description: The exit code of the container that failed.
                          type: integer
                          format: int64
                      x-kubernetes-preserve-unknown-fields: true
                    nextTryTime:
                      description: When the retry is due. On a failed try whose pods have yet to go, it says that
                        a retry follows.
                      type: string
                      format: date-time
                    parameters:
                      description: The parameters that an unfinished manual run overrides.
                      type: object
                      additionalProperties:
                        type: string
                    outputs:
                      description: 'In `results`: the values that it hands on.'
                      type: object
                      additionalProperties:
                        type: string
                  x-kubernetes-preserve-unknown-fields: true
              recent:
                description: The last few instances that ended, newest first.
                type: array
                items:
                  type: object
                  properties:
                    plannedTime:
                      description: The time that the instance stands for.
                      type: string
                      format: date-time
                    state:
                      description: Where it stands. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                        Skipped.
                      type: string
                    reason:
                      description: Why, as one CamelCase word.
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    trigger:
                      description: What asked for it. One of schedule, manual, backfill.
                      type: string
                    attempt:
                      description: Tells a manual run or a Backfill's run from others of the same planned time.
                      type: string
                    job:
                      description: The name of its Kubernetes Job.
                      type: string
                    childRun:
                      description: The Run that a task with `run` has started, in place of a Job.
                      type: string
                    wasStale:
                      description: It was stale when this try began, so all of its child Run is repeated.
                      type: boolean
                    ticket:
                      description: In a start in two steps, tells that Job from one of the same name that was created
                        late.
                      type: string
                    startedAt:
                      description: When its Job was created.
                      type: string
                      format: date-time
                    pendingSince:
                      description: When its pod was last held by a queueing system, a quota or a webhook that was
                        down.
                      type: string
                      format: date-time
                    partlyFinishedAt:
                      description: When a container of its pod exited, while another still runs.
                      type: string
                      format: date-time
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    waitingFor:
                      description: The upstream instances that it waits for.
                      type: array
                      items:
                        type: object
                        properties:
                          job:
                            description: The upstream job, as namespace/name.
                            type: string
                          plannedTimes:
                            description: The first few of its instances that are waited for.
                            type: array
                            items:
                              type: string
                              format: date-time
                          count:
                            description: How many of its instances are waited for.
                            type: integer
                            format: int64
                        x-kubernetes-preserve-unknown-fields: true
                    try:
                      description: Which try this is, from the second on.
                      type: integer
                      format: int64
                    items:
                      description: How far the items of a task with `forEach` have come.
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
                    evictions:
                      description: How many of its tries were cut short because a pod was taken away. The first
                        ten use up no `retry.limit`.
                      type: integer
                      format: int64
                    clearedPods:
                      description: How many succeeded pods of its running Job have gone, with no sign that they
                        were stopped half way.
                      type: integer
                      format: int64
                    exitCode:
                      description: The exit code of the container that ended it. While it runs, that of the last
                        one to be restarted in place.
                      type: integer
                      format: int64
                    failedTry:
                      description: 'While it waits for a retry: how the try before failed.'
                      type: object
                      properties:
                        at:
                          description: When it failed.
                          type: string
                          format: date-time
                        reason:
                          description: Why, as one CamelCase word.
                          type: string
                        message:
                          description: Why, for people.
                          type: string
                        exitCode:
                          description: The exit code of the container that failed.
                          type: integer
                          format: int64
                      x-kubernetes-preserve-unknown-fields: true
                    nextTryTime:
                      description: When the retry is due. On a failed try whose pods have yet to go, it says that
                        a retry follows.
                      type: string
                      format: date-time
                    parameters:
                      description: The parameters that an unfinished manual run overrides.
                      type: object
                      additionalProperties:
                        type: string
                    outputs:
                      description: 'In `results`: the values that it hands on.'
                      type: object
                      additionalProperties:
                        type: string
                  x-kubernetes-preserve-unknown-fields: true
              results:
                description: The instances of a task that have ended, until the status of their Runs shows that.
                type: array
                items:
                  type: object
                  properties:
                    plannedTime:
                      description: The time that the instance stands for.
                      type: string
                      format: date-time
                    state:
                      description: Where it stands. One of Waiting, Queued, Running, Succeeded, Failed, Cancelled,
                        Skipped.
                      type: string
                    reason:
                      description: Why, as one CamelCase word.
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    trigger:
                      description: What asked for it. One of schedule, manual, backfill.
                      type: string
                    attempt:
                      description: Tells a manual run or a Backfill's run from others of the same planned time.
                      type: string
                    job:
                      description: The name of its Kubernetes Job.
                      type: string
                    childRun:
                      description: The Run that a task with `run` has started, in place of a Job.
                      type: string
                    wasStale:
                      description: It was stale when this try began, so all of its child Run is repeated.
                      type: boolean
                    ticket:
                      description: In a start in two steps, tells that Job from one of the same name that was created
                        late.
                      type: string
                    startedAt:
                      description: When its Job was created.
                      type: string
                      format: date-time
                    pendingSince:
                      description: When its pod was last held by a queueing system, a quota or a webhook that was
                        down.
                      type: string
                      format: date-time
                    partlyFinishedAt:
                      description: When a container of its pod exited, while another still runs.
                      type: string
                      format: date-time
                    finishedAt:
                      description: When it ended.
                      type: string
                      format: date-time
                    waitingFor:
                      description: The upstream instances that it waits for.
                      type: array
                      items:
                        type: object
                        properties:
                          job:
                            description: The upstream job, as namespace/name.
                            type: string
                          plannedTimes:
                            description: The first few of its instances that are waited for.
                            type: array
                            items:
                              type: string
                              format: date-time
                          count:
                            description: How many of its instances are waited for.
                            type: integer
                            format: int64
                        x-kubernetes-preserve-unknown-fields: true
                    try:
                      description: Which try this is, from the second on.
                      type: integer
                      format: int64
                    items:
                      description: How far the items of a task with `forEach` have come.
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
                    evictions:
                      description: How many of its tries were cut short because a pod was taken away. The first
                        ten use up no `retry.limit`.
                      type: integer
                      format: int64
                    clearedPods:
                      description: How many succeeded pods of its running Job have gone, with no sign that they
                        were stopped half way.
                      type: integer
                      format: int64
                    exitCode:
                      description: The exit code of the container that ended it. While it runs, that of the last
                        one to be restarted in place.
                      type: integer
                      format: int64
                    failedTry:
                      description: 'While it waits for a retry: how the try before failed.'
                      type: object
                      properties:
                        at:
                          description: When it failed.
                          type: string
                          format: date-time
                        reason:
                          description: Why, as one CamelCase word.
                          type: string
                        message:
                          description: Why, for people.
                          type: string
                        exitCode:
                          description: The exit code of the container that failed.
                          type: integer
                          format: int64
                      x-kubernetes-preserve-unknown-fields: true
                    nextTryTime:
                      description: When the retry is due. On a failed try whose pods have yet to go, it says that
                        a retry follows.
                      type: string
                      format: date-time
                    parameters:
                      description: The parameters that an unfinished manual run overrides.
                      type: object
                      additionalProperties:
                        type: string
                    outputs:
                      description: 'In `results`: the values that it hands on.'
                      type: object
                      additionalProperties:
                        type: string
                  x-kubernetes-preserve-unknown-fields: true
              backfills:
                description: The Backfills that this job has accepted.
                type: array
                items:
                  type: object
                  properties:
                    name:
                      description: The Backfill.
                      type: string
                    uid:
                      description: Its UID.
                      type: string
                    reprocess:
                      description: Which outcomes it runs again. One of Missing, Failed, Stale, All.
                      type: string
                    pending:
                      description: The planned times that it has yet to finish, compressed.
                      type: string
                    progress:
                      description: Its instances by state.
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
                          description: How many of the succeeded ones were marked, or run by something other than
                            this Backfill.
                          type: integer
                          format: int64
                        keptParameters:
                          description: How many of its instances run with parameters of their last run, and not
                            with the defaults.
                          type: integer
                          format: int64
                        failedTimes:
                          description: The planned times that failed, compressed. Left out if there are too many
                            to keep.
                          type: string
                      x-kubernetes-preserve-unknown-fields: true
                    message:
                      description: What holds up its next instance.
                      type: string
                    reason:
                      description: The same, as one CamelCase word.
                      type: string
                    waitingFor:
                      description: The upstream instances that block it, if any do.
                      type: object
                      properties:
                        job:
                          description: The upstream job, as namespace/name.
                          type: string
                        plannedTimes:
                          description: The first few of its instances that are waited for.
                          type: array
                          items:
                            type: string
                            format: date-time
                        count:
                          description: How many of its instances are waited for.
                          type: integer
                          format: int64
                      x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-preserve-unknown-fields: true
              lastHandledRunNow:
                description: The last value of the `rondo.dev/run-now` annotation that was acted on.
                type: string
              runNowRefusal:
                description: Why that value started no run, if it did not.
                type: string
              lastHandledDetails:
                description: The `id` of the last `rondo.dev/run-now-details` that came with their value. Later
                  requests ignore them.
                type: string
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
              lastRequestTime:
                description: When a request was last answered.
                type: string
                format: date-time
              discardedJobs:
                description: A digest of the last Jobs that were created suspended and deleted without having run.
                type: string
              checkedTemplate:
                description: A digest of the last `jobTemplate` that passed a dry run.
                type: string
              record:
                description: The last runs and the last actions by people. `rondo history` prints them.
                type: object
                properties:
                  runs:
                    description: 'The last 100 runs, newest first: a line of JSON each, compressed with zlib, in
                      base64.'
                    type: string
                  actions:
                    description: The last 30 things that people did, in the same form.
                    type: string
                  runCount:
                    description: How many runs have been recorded in all.
                    type: integer
                    format: int64
                  failed:
                    description: The runs that failed and were not retried, including those that `runs` no longer
                      holds.
                    type: object
                    properties:
                      count:
                        description: How many runs have ended this way.
                        type: integer
                        format: int64
                      firstAt:
                        description: When the first did.
                        type: string
                        format: date-time
                      lastAt:
                        description: When the last did.
                        type: string
                        format: date-time
                    x-kubernetes-preserve-unknown-fields: true
                  succeeded:
                    description: The same for those that succeeded.
                    type: object
                    properties:
                      count:
                        description: How many runs have ended this way.
                        type: integer
                        format: int64
                      firstAt:
                        description: When the first did.
                        type: string
                        format: date-time
                      lastAt:
                        description: When the last did.
                        type: string
                        format: date-time
                    x-kubernetes-preserve-unknown-fields: true
                  copiedFrom:
                    description: Where the first runs came from, so that a Notifier tells each of them once.
                    type: object
                    properties:
                      uid:
                        description: The UID of the job that `historyFrom` named.
                        type: string
                      at:
                        description: When its record was copied.
                        type: string
                        format: date-time
                      runCount:
                        description: How many runs it had.
                        type: integer
                        format: int64
                      failed:
                        description: How many of them were counted as failed.
                        type: integer
                        format: int64
                      succeeded:
                        description: How many of them were counted as succeeded.
                        type: integer
                        format: int64
                    x-kubernetes-preserve-unknown-fields: true
                  suspended:
                    description: Whether the job was suspended when the operator last looked.
                    type: boolean
                  lastSuspendId:
                    description: A digest of the last `rondo.dev/suspend-details` that was recorded.
                    type: string
                x-kubernetes-preserve-unknown-fields: true
              history:
                description: The outcome of every remembered instance. `rondo instances` prints it.
                type: object
                properties:
                  version:
                    description: The format of this record. An operator leaves a format that it does not know untouched.
                    type: integer
                    format: int64
                  createdAt:
                    description: When the job was first created, which a restore from backup does not change.
                    type: string
                    format: date-time
                  schedules:
                    description: The schedule in force, after those that planned earlier instances.
                    type: array
                    items:
                      type: object
                      properties:
                        after:
                          description: The schedule plans the times after this one. The first schedule has no beginning.
                          type: string
                          format: date-time
                        plansFrom:
                          description: When it takes over instead, if at the edit it would have repeated or lost
                            a run on working days.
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
                              description: What became of a time on a day that was not worked. One of Skip, Next,
                                Previous.
                              type: string
                            businessDay:
                              description: Which working day of the month was planned.
                              type: integer
                              format: int64
                            workdays:
                              description: The working week that `exceptions` are counted against. Absent until
                                a Calendar has been read.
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
                              description: A digest of the Calendar as it was last read. Absent while there is no
                                valid Calendar.
                              type: string
                          x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-preserve-unknown-fields: true
                  settledFrom:
                    description: The start of the lifetime when `settledBefore` was worked out.
                    type: string
                    format: date-time
                  settledBefore:
                    description: Every instance of the lifetime before this time has an outcome.
                    type: string
                    format: date-time
                  seenThrough:
                    description: The latest planned time that the concurrency policy has weighed.
                    type: string
                    format: date-time
                  lateThrough:
                    description: The latest planned time that was reported late.
                    type: string
                    format: date-time
                  forgottenFrom:
                    description: The start of the range whose outcomes have been dropped to save room.
                    type: string
                    format: date-time
                  forgottenBefore:
                    description: The end of that range.
                    type: string
                    format: date-time
                  neverRecorded:
                    description: Parts of that range in which there was no outcome to drop.
                    type: array
                    items:
                      type: object
                      properties:
                        start:
                          description: Where the range begins.
                          type: string
                          format: date-time
                        end:
                          description: The first time after it.
                          type: string
                          format: date-time
                      x-kubernetes-preserve-unknown-fields: true
                  repairedWeeks:
                    description: The weeks in which instances were last marked or backfilled, newest first. A full
                      history drops them last.
                    type: array
                    items:
                      type: string
                      format: date-time
                  upstreamLives:
                    description: 'By a digest of each upstream''s name: when it was created, its earliest instance,
                      and the earliest instance of any deleted job of that name, in seconds since 1970.'
                    type: object
                    additionalProperties:
                      type: array
                      items:
                        type: integer
                        format: int64
                  recentFailures:
                    description: Where to look for the instances that failed in the last 24 hours. Many failures
                      share a range.
                    type: array
                    items:
                      type: object
                      properties:
                        first:
                          description: The first planned time of the range.
                          type: string
                          format: date-time
                        last:
                          description: Its last planned time.
                          type: string
                          format: date-time
                        at:
                          description: When an instance in it last failed.
                          type: string
                          format: date-time
                      x-kubernetes-preserve-unknown-fields: true
                  parameters:
                    description: The parameter values that instances were last given, which a repair uses again.
                    type: object
                    properties:
                      given:
                        description: The sets of values, least recently given first.
                        type: array
                        items:
                          type: object
                          properties:
                            values:
                              description: The parameters that were overridden.
                              type: object
                              additionalProperties:
                                type: string
                            times:
                              description: The planned times whose last run had these values, compressed.
                              type: string
                            first:
                              description: The first of those times.
                              type: string
                              format: date-time
                            last:
                              description: The last of them.
                              type: string
                              format: date-time
                          x-kubernetes-preserve-unknown-fields: true
                      forgotten:
                        description: Where values have been dropped to save room. An instance there that `given`
                          does not list has unknown values.
                        type: array
                        items:
                          type: object
                          properties:
                            start:
                              description: Where the range begins.
                              type: string
                              format: date-time
                            end:
                              description: The first time after it.
                              type: string
                              format: date-time
                          x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  revisions:
                    description: The instances that have begun again, succeeded again or become stale, for dependents
                      to read.
                    type: object
                    properties:
                      count:
                        description: How many entries there have been in all.
                        type: integer
                        format: int64
                      entries:
                        description: The last of them, oldest first and compressed. Each is a planned time, whose
                          seconds say what happened.
                        type: string
                      dropped:
                        description: Where the earlier ones were.
                        type: array
                        items:
                          type: object
                          properties:
                            through:
                              description: How many entries there had been, up to the last of these.
                              type: integer
                              format: int64
                            first:
                              description: The earliest of their planned times.
                              type: string
                              format: date-time
                            last:
                              description: The latest.
                              type: string
                              format: date-time
                            onlyStale:
                              description: Set if they only told of instances that became stale, which the marks
                                still show.
                              type: boolean
                          x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  revisionsRead:
                    description: 'By a digest of each upstream''s name: when it was created, and how many of its
                      revisions this job has read.'
                    type: object
                    additionalProperties:
                      type: array
                      items:
                        type: integer
                        format: int64
                  weeks:
                    description: 'Outcomes by UTC week, keyed by its Monday: one byte a minute, compressed with
                      zlib, in base64.'
                    type: object
                    additionalProperties:
                      type: string
                x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-map-type: atomic
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name may have at most 63 characters: shorten it'
