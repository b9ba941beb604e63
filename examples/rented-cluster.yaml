# Rents a cluster every night, rebuilds an index in one of two ways, publishes it and gives the cluster back. The pods
# only print what they would do.
#
#   kubectl apply -f examples/rented-cluster.yaml
#   rondo run-now pipeline/reindex -p MODE=full --wait
#   rondo run-now pipeline/reindex -p FAIL=update --wait     # the cluster is given back all the same
apiVersion: rondo.dev/v1alpha1
kind: Pipeline
metadata:
  name: reindex
spec:
  schedule: "0 3 * * *"
  runTimeoutSeconds: 7200 # the cluster costs by the hour
  skipExitCode: 99
  parameters:
    - {name: MODE, default: changes, allowed: [changes, full], description: Which branch to take.}
    - {name: FAIL, default: none, description: "A task to fail, to see what happens."}
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: main
              image: busybox:1.36
              command:
                - sh
                - -c
                - |
                  [ "${BRANCH:-$MODE}" = "$MODE" ] || exit 99
                  [ "$FAIL" != "$RONDO_TASK" ] || exit 1
                  echo "$RONDO_TASK on the cluster of $RONDO_PLANNED_TIME"
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
  tasks:
    - {name: rent}
    - {name: rebuild, after: [rent], env: [{name: BRANCH, value: full}]}
    - {name: update, after: [rent], env: [{name: BRANCH, value: changes}]}
    - {name: publish, after: [rebuild, update], onSkip: Join}
    - {name: give-back, after: [publish], teardownOf: rent, retry: {limit: 5}}
