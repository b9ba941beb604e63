# Posts each notice to a receiver of CloudEvents, in structured mode.
#   kubectl create secret generic cloudevents --from-literal=URL=https://events.example.com --from-literal=TOKEN=...
apiVersion: rondo.dev/v1alpha1
kind: Notifier
metadata: {name: cloudevents}
spec:
  selector: {}
  groupSeconds: 0
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: send
              image: python:3.13-alpine
              envFrom: [{secretRef: {name: cloudevents}}]
              securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
              terminationMessagePolicy: FallbackToLogsOnError
              command: [python3, -c]
              args:
                - |
                  import http.client, os, sys, urllib.request as web
                  sys.tracebacklimit, env = 0, os.environ
                  # A redirect is an error: following it would drop the notice and pass the token on.
                  web.HTTPRedirectHandler.redirect_request = lambda *_: None
                  headers = {"Content-Type": "application/cloudevents+json", "Authorization": f"Bearer {env['TOKEN'].strip()}"}
                  try:
                      web.urlopen(web.Request(env["URL"].strip(), env["RONDO_NOTICE"].encode(), headers), timeout=30)
                  except (ValueError, http.client.InvalidURL):  # these would print the secret
                      sys.exit("URL or TOKEN is not valid")
