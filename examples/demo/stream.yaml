# A consumer that pretends its broker is down for the first three runs, to show the backoff.
apiVersion: rondo.dev/v1alpha1
kind: ContinuousJob
metadata:
  name: stream
spec:
  taskRetry:
    limit: 0
  backoff:
    initialSeconds: 3
  template:
    spec:
      terminationGracePeriodSeconds: 2
      containers:
        - name: main
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              if [ "$RONDO_RUN" -le 3 ]; then
                echo "cannot reach the broker"
                exit 1
              fi
              echo "connected"
              while sleep 20; do echo "still consuming"; done
