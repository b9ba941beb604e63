{{/* They must differ from the operator's, whose Deployment and Service would otherwise take its pod for their own. */}}
{{- define "rondo.archiveSelectorLabels" -}}
app.kubernetes.io/name: rondo-archive
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "rondo.archiveName" -}}
{{- printf "%s-archive" (include "rondo.fullname" . | trunc 55 | trimSuffix "-") -}}
{{- end -}}

{{/* The next three are list items for the pods that read the archive. */}}
{{- define "rondo.archiveEnv" -}}
{{- with (.Values.links).logs }}
- {name: RONDO_LOGS_LINK, value: {{ replace "$" "$$" . | quote }}}
{{- end }}
{{- with (.Values.archive).url }}
- {name: RONDO_ARCHIVE, value: {{ quote . }}}
{{- if and $.Values.archive.env (not $.Values.archive.readerEnv) (not (hasPrefix "file://" .)) }}
{{- fail "the dashboard does not get archive.env, whose key can delete the archive: set archive.readerEnv to the store's settings, with a key that may only list and read" }}
{{- end }}
{{- with $.Values.archive.readerEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "rondo.archiveVolumeMounts" -}}
{{- if hasPrefix "file://" ((.Values.archive).url | default "") }}
- {name: archive, mountPath: {{ trimPrefix "file://" .Values.archive.url | quote }}, readOnly: true}
{{- end }}
{{- end -}}

{{- define "rondo.archiveVolumes" -}}
{{- if hasPrefix "file://" ((.Values.archive).url | default "") }}
{{- if not .Values.archive.volume }}
{{- fail "archive.url is a folder: set archive.volume, such as {persistentVolumeClaim: {claimName: rondo-archive}}" }}
{{- end }}
- {{ merge (dict "name" "archive") .Values.archive.volume | toJson }}
{{- end }}
{{- end -}}
