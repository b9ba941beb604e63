# Mails yesterday's figures before each working day. By noon nobody wants them.
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: morning-report
  labels: {app.kubernetes.io/part-of: warehouse}
spec:
  schedule: "0 7 * * MON-FRI"
  timeZone: Europe/Berlin
  startingDeadlineSeconds: 18000
  dependsOn:
    - name: daily-sales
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
              command: [echo, "mailing the sales of $(RONDO_YESTERDAY)"]
              resources:
                requests: {cpu: 10m, memory: 16Mi}
                limits: {memory: 64Mi}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
# Closes last month's books. Each daily-sales run covers the day before, so the window is a day late too.
apiVersion: rondo.dev/v1alpha1
kind: ScheduledJob
metadata:
  name: monthly-close
  labels: {app.kubernetes.io/part-of: warehouse}
spec:
  schedule: "0 6 1 * *"
  timeZone: Europe/Berlin
  dependsOn:
    - name: daily-sales
      rule: Window
      window: {unit: Month, offset: -1, shiftMinutes: 1440}
      # A month with a hole must not be closed, nor skipped: wait until the hole is backfilled.
      onMissing: Wait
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
              command: [echo, "closing the month that ended on $(RONDO_YESTERDAY)"]
              resources:
                requests: {cpu: 10m, memory: 16Mi}
                limits: {memory: 64Mi}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
