# Loads the orders placed since the run before. Each load continues where the last one stopped.
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: ingest-orders
  labels: {app.kubernetes.io/part-of: warehouse}
spec:
  schedule: "*/15 * * * *"
  timeZone: Europe/Berlin
  dependsOnPrevious: true
  dueAfterSeconds: 1800
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: main
              image: busybox:1.36
              command: [echo, "loading orders from $(RONDO_PREVIOUS_TIME) to $(RONDO_PLANNED_TIME)"]
              resources:
                requests: {cpu: 10m, memory: 16Mi}
                limits: {memory: 64Mi}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
# Takes a full copy of the customer table. Only the newest copy matters, so missed ones are dropped.
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: snapshot-customers
  labels: {app.kubernetes.io/part-of: warehouse}
spec:
  schedule: "30 0,12,18 * * *"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: main
              image: busybox:1.36
              command: [echo, "copying customers as of $(RONDO_PLANNED_TIME)"]
              resources:
                requests: {cpu: 10m, memory: 16Mi}
                limits: {memory: 64Mi}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
# Fetches the day's exchange rates.
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: fetch-rates
  labels: {app.kubernetes.io/part-of: warehouse}
spec:
  schedule: "0 1 * * *"
  timeZone: Europe/Berlin
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: main
              image: busybox:1.36
              command: [echo, "fetching exchange rates for $(RONDO_DATE)"]
              resources:
                requests: {cpu: 10m, memory: 16Mi}
                limits: {memory: 64Mi}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
