# Cleans one hour of orders. At 10:05 it waits for the loads of 09:15, 09:30, 09:45 and 10:00.
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: clean-orders
  labels: {app.kubernetes.io/part-of: warehouse}
spec:
  schedule: "5 * * * *"
  timeZone: Europe/Berlin
  maxConcurrent: 2
  dependsOn:
    - name: ingest-orders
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
              command: [echo, "cleaning the hour of orders before $(RONDO_PLANNED_TIME)"]
              resources:
                requests: {cpu: 10m, memory: 16Mi}
                limits: {memory: 64Mi}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
# Builds yesterday's sales facts.
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: daily-sales
  labels: {app.kubernetes.io/part-of: warehouse}
spec:
  schedule: "0 2 * * *"
  timeZone: Europe/Berlin
  dueAfterSeconds: 14400
  dependsOn:
    # The run at 00:05 cleans yesterday's last hour, so the window is moved to end just after it.
    - name: clean-orders
      rule: Window
      window: {unit: Day, offset: -1, shiftMinutes: 6}
    # The latest copy will do, and an older one is better than no figures.
    - name: snapshot-customers
      rule: Nearest
      onFailure: Continue
    - name: fetch-rates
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
              command: [echo, "building sales facts for $(RONDO_YESTERDAY)"]
              resources:
                requests: {cpu: 10m, memory: 16Mi}
                limits: {memory: 64Mi}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
