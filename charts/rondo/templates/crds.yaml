{{- /* Generated from operator/rondo/api by `python -m rondo.api.generate`. Change the models, not this file. */}}
{{- if .Values.crds.enabled }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scheduledjobs.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: continuousjobs.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backfills.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: notifiers.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pools.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pipelines.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: calendars.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
spec:
  group: rondo.dev
  scope: Namespaced
  names:
    kind: Calendar
    listKind: CalendarList
    plural: calendars
    singular: calendar
    categories:
    - rondo
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Valid-Through
      type: string
      jsonPath: .spec.validThrough
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Healthy
      type: string
      jsonPath: .status.conditions[?(@.type=="Healthy")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: The working days on which the ScheduledJobs and Pipelines that name it plan their runs.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            description: rondo.dev/v1alpha1
            type: string
          kind:
            description: Calendar
            type: string
          metadata:
            type: object
          spec:
            description: Which days are worked.
            type: object
            required:
            - validThrough
            properties:
              workdays:
                description: The days of the week that are worked.
                type: array
                default:
                - Mon
                - Tue
                - Wed
                - Thu
                - Fri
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
                maxItems: 7
                minItems: 1
              holidays:
                description: Dates that are not worked, such as `2026-04-03`.
                type: array
                items:
                  type: string
                  format: date
                  pattern: ^(19[7-9]|20[0-9])[0-9]-[0-9]{2}-[0-9]{2}$
                maxItems: 1000
              extraWorkdays:
                description: Dates that are worked, although their day of the week is not. A date that is also a
                  holiday is not worked.
                type: array
                items:
                  type: string
                  format: date
                  pattern: ^(19[7-9]|20[0-9])[0-9]-[0-9]{2}-[0-9]{2}$
                maxItems: 300
              validFrom:
                description: The first date for which the lists are complete. A Backfill or a catch-up of earlier
                  dates waits. The default is 1 January of the first year that the lists name, or the start of the
                  month in which a job first reads them, if that is earlier. If they name no date, there is no beginning.
                type: string
                format: date
                pattern: ^(19[7-9]|20[0-9])[0-9]-[0-9]{2}-[0-9]{2}$
              validThrough:
                description: The last date for which the lists are complete. Its jobs plan nothing later, and wait
                  until it is extended.
                type: string
                format: date
                pattern: ^(19[7-9]|20[0-9])[0-9]-[0-9]{2}-[0-9]{2}$
          status:
            description: What the operator makes of it.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this status reflects.
                type: integer
                format: int64
              conditions:
                description: Ready is about the configuration. Healthy is False from 30 days before `validThrough`.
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
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-map-type: atomic
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name may have at most 63 characters: shorten it'
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: runs.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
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
{{- end }}
