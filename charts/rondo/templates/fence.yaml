{{- $wanted := toString .Values.fence }}
{{- $possible := and .Values.rbac.create (empty .Values.watchNamespaces) (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{- if or (eq $wanted "true") (and (ne $wanted "false") $possible) }}
{{- $lease := include "rondo.fullname" . }}
{{- $name := printf "%s.%s.fence.rondo.dev" $lease .Release.Namespace }}
{{- $label := printf "%s/%s" .Release.Namespace $lease | sha256sum | trunc 16 }}
---
# Refuses what a former leader creates, and what the leader has given up waiting for. See kube/fence.py.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name | quote }}
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: coordination.k8s.io/v1, kind: Lease}
  matchConstraints:
    # No template passes this label on, so the pods of the Job controller never have it.
    objectSelector:
      matchLabels:
        rondo.dev/fence: {{ $label | quote }}
    resourceRules:
      - {operations: [CREATE], apiGroups: [batch], apiVersions: [v1], resources: [jobs]}
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}
      - {operations: [CREATE], apiGroups: [rondo.dev], apiVersions: ["*"], resources: [scheduledjobs, runs, backfills]}
      # For the dry run by which the operator finds out whether this policy works.
      - {operations: [CREATE], apiGroups: [coordination.k8s.io], apiVersions: [v1], resources: [leases]}
  matchConditions:
    # A person may copy a Job, and a backup tool restore one.
    - name: by-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "rondo.serviceAccountName" . }}'
    # The test is here, and not among the validations, because the API server converts the whole object anew for each
    # section that it evaluates. The second clause admits a term that this API server has yet to hear of.
    - name: late
      expression: >-
        object.metadata.annotations['rondo.dev/term'].split('@')[0]
        != params.spec.?holderIdentity.orValue('') + '/' + params.metadata.?annotations[?'rondo.dev/term'].orValue('')
        && int(object.metadata.annotations['rondo.dev/term'].split('@')[1]) <= int(params.metadata.resourceVersion)
  validations:
    - expression: "false"
      reason: Forbidden
      message: this request comes late, from a term of Rondo's leader that has ended
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name | quote }}
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
spec:
  policyName: {{ $name | quote }}
  validationActions: [Deny]
  paramRef:
    namespace: {{ .Release.Namespace | quote }}
    name: {{ $lease | quote }}
    # A Lease that is deleted is back at its next renewal.
    parameterNotFoundAction: Deny
{{- end }}
