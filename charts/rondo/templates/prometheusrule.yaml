{{- if .Values.prometheusRule.enabled }}
{{- $settings := .Values.prometheusRule }}
{{- if not (or $settings.selector .Values.serviceMonitor.enabled) }}
{{- fail "the alerts would find no series: set serviceMonitor.enabled, or prometheusRule.selector to match your own scrape" }}
{{- end }}
{{- $selector := $settings.selector | default (printf "job=%q" (include "rondo.scrapeJob" .)) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "rondo.fullname" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "rondo.labelsWith" (list . .Values.prometheusRule.labels) | nindent 4 }}
spec:
  groups:
    {{- range (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
    {{- $rules := list }}
    {{- range .rules }}
    {{- if not (has .alert $settings.disabledAlerts) }}
    {{- $_ := set . "expr" (replace "job=\"rondo\"" $selector .expr) }}
    {{- $_ := set . "labels" (merge (dict "rondo_release" (include "rondo.scrapeJob" $)) $settings.alertLabels .labels) }}
    {{- $rules = append $rules . }}
    {{- end }}
    {{- end }}
    - name: {{ .name }}
      rules:
        {{- toYaml $rules | nindent 8 }}
    {{- end }}
{{- end }}
