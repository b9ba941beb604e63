# A nightly warehouse build of 35 tasks. Each task only prints its name: put your own image and command in the template.
#
#   order-events (every 6 hours) --+
#                                  +--> extract --> stage --> dimensions --> facts --> marts --> checks --> approve --> publish
#   exchange-rates (weekly) -------+
#
#   rondo graph -f examples/warehouse-pipeline.yaml      shows the whole graph, with no cluster
#   rondo mark-succeeded warehouse-approve last          approves last night's build
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata: {name: order-events, labels: {team: warehouse}}
spec:
  schedule: "0 */6 * * *"
  retry: {limit: 3}
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - {name: main, image: "busybox:1.36", command: [echo, "orders since $(RONDO_PREVIOUS_TIME)"]}
---
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata: {name: exchange-rates, labels: {team: warehouse}}
spec:
  schedule: "0 1 * * MON"
  retry: {limit: 3}
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - {name: main, image: "busybox:1.36", command: [echo, "rates for the week of $(RONDO_DATE)"]}
---
apiVersion: rondo.dev/v1alpha1
kind: Pipeline
metadata: {name: warehouse, labels: {team: warehouse}}
spec:
  schedule: "0 2 * * *"
  retry: {limit: 2, initialSeconds: 600}
  parameters:
    - {name: MODE, default: incremental, allowed: [incremental, full]}
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - {name: main, image: "busybox:1.36", command: [echo, "$(RONDO_TASK) for $(RONDO_YESTERDAY), $(MODE)"]}
  tasks:
    # Copy yesterday's data. The two dependencies are on jobs with schedules of their own.
    - name: extract-orders
      dependsOn: [{name: order-events, rule: Window, window: {unit: Day, offset: -1, shiftMinutes: 1}}]
    - name: extract-rates
      dependsOn: [{name: exchange-rates, rule: Nearest}]
    - {name: extract-customers}
    - {name: extract-products}
    - {name: extract-stores}
    - {name: extract-returns}
    - {name: extract-stock, retry: {limit: 12, initialSeconds: 300, factor: 1}}    # the file is often late

    - {name: stage-orders, after: [extract-orders]}
    - {name: stage-rates, after: [extract-rates]}
    - {name: stage-customers, after: [extract-customers]}
    - {name: stage-products, after: [extract-products]}
    - {name: stage-stores, after: [extract-stores]}
    - {name: stage-returns, after: [extract-returns]}
    - {name: stage-stock, after: [extract-stock]}

    - {name: dim-customer, after: [stage-customers]}
    - {name: dim-product, after: [stage-products]}
    - {name: dim-store, after: [stage-stores]}
    - {name: dim-currency, after: [stage-rates]}

    - name: fact-sales
      after: [stage-orders, dim-customer, dim-product, dim-store, dim-currency]
      resources: {requests: {memory: 64Mi}}
    - {name: fact-returns, after: [stage-returns, dim-customer, dim-product]}
    - {name: fact-stock, after: [stage-stock, dim-product, dim-store]}

    - {name: mart-revenue, after: [fact-sales, fact-returns]}
    - {name: mart-margin, after: [fact-sales, fact-stock]}
    - {name: mart-cohorts, after: [fact-sales]}
    - {name: mart-return-rates, after: [fact-returns]}
    - {name: mart-stock-cover, after: [fact-stock]}

    # A failed check is a finding, so it is not retried.
    - {name: check-totals, after: [mart-revenue, mart-margin], retry: {limit: 0}}
    - {name: check-customers, after: [mart-cohorts, mart-return-rates], retry: {limit: 0}}
    - {name: check-stock, after: [mart-stock-cover], retry: {limit: 0}}

    # A person approves the figures, and is late if that has not happened by 10:00.
    - name: approve
      after: [check-totals, check-customers, check-stock]
      external: true
      dueAfterSeconds: 28800

    - {name: publish-dashboards, after: [approve]}
    - {name: publish-finance, after: [approve], args: [--format, csv]}
    - {name: publish-suppliers, after: [approve], env: [{name: AUDIENCE, value: suppliers}]}
    - {name: refresh-caches, after: [publish-dashboards]}
    - {name: drop-staging, after: [refresh-caches, publish-finance, publish-suppliers]}
---
# See examples/notifiers/ for ones that post to a chat or send e-mail.
apiVersion: rondo.dev/v1alpha1
kind: Notifier
metadata: {name: warehouse}
spec:
  selector: {matchLabels: {team: warehouse}}
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - {name: send, image: "busybox:1.36", command: [sh, -c, 'printf "%s\n" "$RONDO_TITLE" "$RONDO_MESSAGE"']}
