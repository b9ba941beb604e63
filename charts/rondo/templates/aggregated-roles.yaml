{{- $wanted := toString .Values.rbac.aggregateClusterRoles }}
{{- if or (eq $wanted "true") (and (eq $wanted "auto") .Values.rbac.create (empty .Values.watchNamespaces)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s:view" (include "rondo.qualifiedName" .) | quote }}
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [rondo.dev]
    resources: [scheduledjobs, continuousjobs, backfills, notifiers, pools, pipelines, calendars, runs]
    verbs: [get, list, watch]
  - apiGroups: [rondo.dev]
    resources: [scheduledjobs/status, continuousjobs/status, backfills/status, notifiers/status, pools/status, pipelines/status, calendars/status, runs/status]
    verbs: [get]
---
# Status is left out: it is the record of what has run, and only the operator writes it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ printf "%s:edit" (include "rondo.qualifiedName" .) | quote }}
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [rondo.dev]
    resources: [scheduledjobs, continuousjobs, backfills, notifiers, pools, pipelines, calendars, runs]
    verbs: [create, update, patch, delete, deletecollection]
{{- end }}
