{{- if .Values.flowSchema.enabled }}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ include "rondo.qualifiedName" . | replace ":" "." | quote }}
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
spec:
  priorityLevelConfiguration:
    name: {{ .Values.flowSchema.priorityLevel | quote }}
  # Before the built-in one for all service accounts, which has 9000.
  matchingPrecedence: 1000
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: {{ include "rondo.serviceAccountName" . | quote }}
            namespace: {{ .Release.Namespace | quote }}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          namespaces: [{{ .Release.Namespace | quote }}]
{{- end }}
