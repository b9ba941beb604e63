# Generated from operator/rondo/api by `python -m rondo.api.generate`. Change the models, not this file.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: calendars.rondo.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: rondo.dev
  scope: Namespaced
  names:
    kind: Calendar
    listKind: CalendarList
    plural: calendars
    singular: calendar
    categories:
    - rondo
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Valid-Through
      type: string
      jsonPath: .spec.validThrough
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Healthy
      type: string
      jsonPath: .status.conditions[?(@.type=="Healthy")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: The working days on which the ScheduledJobs and Pipelines that name it plan their runs.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            description: rondo.dev/v1alpha1
            type: string
          kind:
            description: Calendar
            type: string
          metadata:
            type: object
          spec:
            description: Which days are worked.
            type: object
            required:
            - validThrough
            properties:
              workdays:
                description: The days of the week that are worked.
                type: array
                default:
                - Mon
                - Tue
                - Wed
                - Thu
                - Fri
                items:
                  type: string
                  enum:
                  - Mon
                  - Tue
                  - Wed
                  - Thu
                  - Fri
                  - Sat
                  - Sun
                maxItems: 7
                minItems: 1
              holidays:
                description: Dates that are not worked, such as `2026-04-03`.
                type: array
                items:
                  type: string
                  format: date
                  pattern: ^(19[7-9]|20[0-9])[0-9]-[0-9]{2}-[0-9]{2}$
                maxItems: 1000
              extraWorkdays:
                description: Dates that are worked, although their day of the week is not. A date that is also a
                  holiday is not worked.
                type: array
                items:
                  type: string
                  format: date
                  pattern: ^(19[7-9]|20[0-9])[0-9]-[0-9]{2}-[0-9]{2}$
                maxItems: 300
              validFrom:
                description: The first date for which the lists are complete. A Backfill or a catch-up of earlier
                  dates waits. The default is 1 January of the first year that the lists name, or the start of the
                  month in which a job first reads them, if that is earlier. If they name no date, there is no beginning.
                type: string
                format: date
                pattern: ^(19[7-9]|20[0-9])[0-9]-[0-9]{2}-[0-9]{2}$
              validThrough:
                description: The last date for which the lists are complete. Its jobs plan nothing later, and wait
                  until it is extended.
                type: string
                format: date
                pattern: ^(19[7-9]|20[0-9])[0-9]-[0-9]{2}-[0-9]{2}$
          status:
            description: What the operator makes of it.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this status reflects.
                type: integer
                format: int64
              conditions:
                description: Ready is about the configuration. Healthy is False from 30 days before `validThrough`.
                type: array
                items:
                  type: object
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: Whether it holds. One of True, False, Unknown.
                      type: string
                    reason:
                      description: Its cause, as one CamelCase word.
                      type: string
                    message:
                      description: Its cause, and any cure, for people.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      type: string
                      format: date-time
                    observedGeneration:
                      description: The generation of the spec that was judged.
                      type: integer
                      format: int64
                  x-kubernetes-preserve-unknown-fields: true
                  required:
                  - type
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-map-type: atomic
            default:
              observedGeneration: -1
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: 'metadata.name may have at most 63 characters: shorten it'
