{{- define "rondo.dashboardName" -}}
{{- printf "%s-dashboard" (include "rondo.fullname" . | trunc 53 | trimSuffix "-") -}}
{{- end -}}

{{/* The name differs from the operator's, whose Service and budget must not select these pods. */}}
{{- define "rondo.dashboardSelector" -}}
app.kubernetes.io/name: rondo-dashboard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "rondo.dashboardLabels" -}}
{{- merge (include "rondo.dashboardSelector" . | fromYaml) (include "rondo.labels" . | fromYaml) | toYaml -}}
{{- end -}}

{{- define "rondo.dashboardMetadata" -}}
name: {{ include "rondo.dashboardName" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "rondo.dashboardLabels" . | nindent 2 }}
{{- end -}}

{{/* The path of dashboard.url, with no slash at its end. */}}
{{- define "rondo.dashboardPrefix" -}}
{{- (urlParse .Values.dashboard.url).path | trimSuffix "/" -}}
{{- end -}}

{{/* Takes the root, a name, a namespace or "" for the cluster, and the rules. */}}
{{- define "rondo.dashboardRole" -}}
{{- $root := index . 0 -}}
{{- $name := printf "%s:%s" (include "rondo.qualifiedName" $root) (index . 1) -}}
{{- $namespace := index . 2 -}}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) -}}
{{- $metadata := dict "name" $name "labels" (include "rondo.dashboardLabels" $root | fromYaml) -}}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- include (index . 3) $root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "rondo.dashboardName" $root | quote }}
    namespace: {{ $root.Release.Namespace | quote }}
{{- end -}}

{{/* What its one cache holds. Logs are read, and changes are made, with each person's own rights. */}}
{{- define "rondo.dashboardReads" -}}
- apiGroups: [rondo.dev]
  resources: [scheduledjobs, continuousjobs, backfills, notifiers, pools, pipelines, calendars, runs]
  verbs: [list, watch]
# Jobs, pods and Leases show whether the operator has stopped.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
{{- if (.Values.archive).url }}
# A namespace's UID says which part of the archive is its own.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
{{- end }}
{{- if not .Values.watchNamespaces }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list]
{{- end }}
{{- end -}}

{{- define "rondo.dashboardConfirms" -}}
# An Event marks a confirmation as used, for every replica.
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- end -}}

{{- define "rondo.dashboardImpersonates" -}}
- apiGroups: [""]
  resources: [users, groups]
  verbs: [impersonate]
{{- end -}}
