# Sends e-mail, with STARTTLS. The Secret holds SERVER (such as smtp.example.com), PORT, USER, PASSWORD, FROM and TO.
#   kubectl create secret generic email --from-env-file=email.env
apiVersion: rondo.dev/v1alpha1
kind: Notifier
metadata: {name: email}
spec:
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
              envFrom: [{secretRef: {name: email}}]
              securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
              terminationMessagePolicy: FallbackToLogsOnError
              command: [python3, -c]
              args:
                - |
                  import email.message, email.utils, json, os, smtplib, ssl, sys
                  sys.tracebacklimit, env, mail = 0, os.environ, email.message.EmailMessage()
                  mail["From"], mail["To"], mail["Subject"] = env["FROM"], env["TO"], env["RONDO_TITLE"]
                  mail["Date"] = email.utils.formatdate()
                  # The same if the notice is sent again, so that a mailbox drops the second copy.
                  mail["Message-ID"] = f"<{json.loads(env['RONDO_NOTICE'])['id']}@{mail['From'].addresses[0].domain}>"
                  mail.set_content(env["RONDO_MESSAGE"], cte="quoted-printable")
                  with smtplib.SMTP(env["SERVER"], int(env["PORT"]), timeout=30) as server:
                      server.starttls(context=ssl.create_default_context())
                      server.login(env["USER"], env["PASSWORD"])
                      if refused := server.send_message(mail):
                          sys.exit(f"some recipients were refused: {refused}")
