{{- if (.Values.archive).url }}
{{- $settings := .Values.archive }}
{{- $name := include "rondo.archiveName" . }}
{{- $account := $settings.serviceAccount.name | default $name }}
{{- $isFolder := hasPrefix "file://" $settings.url }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
spec:
  # Each file has one writer. The nodes keep the logs while it is replaced.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "rondo.archiveSelectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $labels := include "rondo.labelsWith" (list . $settings.podLabels) | fromYaml }}
        {{- merge (include "rondo.archiveSelectorLabels" . | fromYaml) $labels | toYaml | nindent 8 }}
      {{- with $settings.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $account | quote }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- $volumeOwner := ternary (dict "fsGroup" $settings.fsGroup "fsGroupChangePolicy" "OnRootMismatch") dict (and $isFolder (not (empty $settings.fsGroup))) }}
      securityContext: {{ merge dict (.Values.podSecurityContext | default dict) $volumeOwner | toJson }}
      containers:
        - name: archive
          image: {{ include "rondo.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - archive
            - {{ quote $settings.url }}
            - --retention={{ int $settings.retentionDays }}d
            - --max-log-mib={{ int $settings.maxLogMiB }}
            - --port={{ int .Values.port }}
            - --log-format={{ .Values.logFormat }}
            {{- range .Values.watchNamespaces }}
            - --namespace={{ . }}
            {{- end }}
          {{- with $settings.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: http
              containerPort: {{ int .Values.port }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 180
          # A store that is down fails only the readiness: a restart would lose what waits for it in memory.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ $settings.resources | default dict | toJson }}
          securityContext: {{ .Values.securityContext | default dict | toJson }}
          {{- if $isFolder }}
          volumeMounts:
            - {name: archive, mountPath: {{ trimPrefix "file://" $settings.url | quote }}}
      volumes:
        {{- include "rondo.archiveVolumes" . | trim | nindent 8 }}
      {{- end }}
---
# It has the labels by which the release's ServiceMonitor finds what to scrape.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "rondo.archiveSelectorLabels" . | nindent 4 }}
  ports:
    - name: http
      port: {{ int .Values.port }}
      targetPort: http
{{- if $settings.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "rondo.labels" . | nindent 4 }}
  {{- with $settings.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
{{- end }}
{{- if .Values.rbac.create }}
{{- $role := printf "%s:archive" (include "rondo.qualifiedName" .) }}
{{- $kind := ternary "ClusterRole" "Role" (empty .Values.watchNamespaces) }}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $role | quote }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "rondo.labels" $ | nindent 4 }}
rules:
  - apiGroups: [rondo.dev]
    resources: [scheduledjobs, runs]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/log, namespaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $role | quote }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "rondo.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $role | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ $account | quote }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}
