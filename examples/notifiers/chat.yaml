# Posts to an incoming webhook of Slack, Mattermost or Google Chat.
#   kubectl create secret generic chat --from-literal=WEBHOOK_URL=https://chat.example.com/hooks/TOKEN
apiVersion: rondo.dev/v1alpha1
kind: Notifier
metadata: {name: chat}
spec:
  selector: {}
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
              envFrom: [{secretRef: {name: chat}}]
              securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
              terminationMessagePolicy: FallbackToLogsOnError
              command: [python3, -c]
              args:
                - |
                  import html, http.client, json, os, sys, urllib.request as web
                  sys.tracebacklimit, env = 0, os.environ
                  # A redirect is an error: it is how Slack answers a wrong address.
                  web.HTTPRedirectHandler.redirect_request = lambda *_: None
                  # A job's words must not mention anyone, become a link or end the code block.
                  message = html.escape(env["RONDO_MESSAGE"], quote=False).replace("`", "`\u200b")
                  body = json.dumps({"text": f"{env['RONDO_TITLE']}\n```\n{message}\n```"}).encode()
                  try:
                      web.urlopen(web.Request(env["WEBHOOK_URL"].strip(), body, {"Content-Type": "application/json"}), timeout=30)
                  except (ValueError, http.client.InvalidURL):  # these would print the secret
                      sys.exit("WEBHOOK_URL is not a valid address")
