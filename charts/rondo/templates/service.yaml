apiVersion: v1
kind: Service
metadata:
  name: {{ include "rondo.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
spec:
  # It is only for finding the replicas: each has metrics of its own, most telling when it is not ready.
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "rondo.selectorLabels" . | nindent 4 }}
  ports:
    - name: http
      port: {{ int .Values.port }}
      targetPort: http
