# A consumer of which two copies must never run at once. It works for ever, and commits its offset when it is stopped.
#
#   kubectl apply -f examples/stream-consumer.yaml
#   kubectl get conj stream-consumer -o wide --watch
#   kubectl logs -f -l rondo.dev/continuous-job=stream-consumer
#   kubectl annotate --overwrite conj/stream-consumer rondo.dev/run-now="$(date +%s)"    # restart it
apiVersion: rondo.dev/v1alpha1
kind: ContinuousJob
metadata:
  name: stream-consumer
spec:
  updatePolicy: Restart # an edit of the template replaces the pod, old one first
  taskRetry:
    limit: 2 # a crash is retried after 1 s and 2 s before the run counts as failed
  backoff:
    initialSeconds: 5 # from the second failed run in a row: 5 s, 10 s, 20 s, 40 s, then 60 s
    maxSeconds: 60
    healthyAfterSeconds: 120 # two good minutes wipe the slate
  template:
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: consumer
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              offset=0
              trap 'echo "committing offset $offset"; sleep 2; exit 0' TERM
              echo "$RONDO_JOB: run $RONDO_RUN, attempt $RONDO_ATTEMPT"
              while true; do
                offset=$((offset + 100))
                echo "consumed up to offset $offset"
                sleep 5 & wait
              done
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
