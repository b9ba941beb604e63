# A small pipeline that runs every minute, so that `make demo` has something to show:
#
#   extract-orders ----+
#                      +--> report --> publish
#   extract-customers -+
#
# All four are planned for the same minute. Only the dependencies put them in order.
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: extract-orders
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox:1.36
              command:
                - sh
                - -c
                - |
                  echo "copying the orders placed since $RONDO_PREVIOUS_TIME"
                  sleep 10
                  echo "orders copied"
---
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: extract-customers
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox:1.36
              command: [sh, -c, "echo copying the customers; sleep 3; echo customers copied"]
---
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: report
spec:
  schedule: "* * * * *"
  dependsOn:
    - name: extract-orders
    - name: extract-customers
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox:1.36
              command: [sh, -c, "echo joining orders and customers up to $RONDO_PLANNED_TIME; sleep 4"]
---
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: publish
spec:
  schedule: "* * * * *"
  dependsOn:
    - name: report
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: busybox:1.36
              command: [echo, "published the report for $(RONDO_PLANNED_TIME)"]
