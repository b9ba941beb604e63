image:
  # No image is published: build and push your own, and name it here.
  repository: rondo
  # Empty means the chart's appVersion.
  tag: ""
  # Such as sha256:4f3c... It takes precedence over the tag.
  digest: ""
  pullPolicy: IfNotPresent
# Such as [{name: registry-login}].
imagePullSecrets: []

crds:
  # Install and upgrade the CRDs with this release. They are never deleted with it.
  # Only one release in a cluster can own them: turn this off in all others.
  enabled: true

# Empty means the whole cluster. With a list, the operator gets a Role in each of these namespaces, which must exist,
# and no cluster-wide right. No two releases may watch the same namespace.
watchNamespaces: []

# One replica leads and the others stand by. Each holds all objects, so that a takeover needs no new listing.
replicaCount: 2
# How long a leader that has died keeps the Lease. One that cannot renew it for two thirds of this exits.
leaseSeconds: 15
# How many jobs the leader works on at once.
concurrency: 32
# An admission policy that refuses a create which comes late, such as a former leader's. It is cluster-wide and needs
# Kubernetes 1.30, so `auto` installs it only there, with rbac.create and without watchNamespaces.
fence: auto
# Create each Job and pod on hold, and release it with a second request. A create that comes late then runs nothing even
# without the fence, but starts take longer. `auto` does it wherever the operator finds that the fence does not hold.
twoStepStart: auto

# debug, info, warning or error.
logLevel: info
# text or json.
logFormat: json
# Serves /healthz, /readyz and /metrics.
port: 8080

rbac:
  # Create the operator's roles and bindings.
  create: true
  # Add Rondo's kinds to the built-in view, edit and admin roles. That takes ClusterRoles, so `auto` does it only
  # without watchNamespaces. Set true in one release if all are limited to namespaces.
  aggregateClusterRoles: auto

serviceAccount:
  create: true
  # Empty means the release's full name. It is required if create is false.
  name: ""
  annotations: {}

# The request is for about 5,000 jobs with their history, and the limit lets 10,000 catch up after an outage.
# See "Sizing" in docs/performance.md.
# There is no CPU limit, since throttling would delay Jobs and the renewal of the Lease.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 1Gi

priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
# Empty means that replicas prefer different nodes, and then different zones.
affinity: {}
topologySpreadConstraints: []

# It is created only for two or more replicas.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# The image runs as user 65532. No ID is set here, so that a platform can assign its own.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# Replaces the name of the Deployment, the Lease and the rest, which otherwise follows from the release's.
fullnameOverride: ""
# Added to every object and to the operator's pods.
commonLabels: {}
deploymentAnnotations: {}
podLabels: {}
podAnnotations: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Keeps logs, tries and Runs after the cluster has lost them: see docs/archive.md. Its pod takes the image, the security
# contexts, priorityClassName, nodeSelector and tolerations from above.
archive:
  # file:///FOLDER, s3://BUCKET/PREFIX, gs://BUCKET/PREFIX or az://CONTAINER/PREFIX. Empty means no archive.
  url: ""
  retentionDays: 90
  # Of a container's longer log, the first and the last half of this are kept.
  maxLogMiB: 100
  # The store's settings and credentials, as a container's env.
  env: []
  # The same for the dashboard, which never gets env. Its key should only list and read.
  readerEnv: []
  # For file://, what to mount there, such as {persistentVolumeClaim: {claimName: rondo-archive}}.
  volume: {}
  # The group that may write to that volume. Set it to 0 where the platform assigns one, as OpenShift does.
  fsGroup: 65532
  serviceAccount:
    create: true
    # Empty means the release's full name and "-archive".
    name: ""
    annotations: {}
  podLabels: {}
  podAnnotations: {}
  resources:
    requests:
      cpu: 50m
      memory: 128Mi
    limits:
      memory: 512Mi

links:
  # The address of a log in your own log system, which the dashboard shows beside each log: see docs/archive.md.
  logs: ""

# The dashboard for the whole team: see docs/team-dashboard.md. Its pods take the image, the security contexts,
# nodeSelector and tolerations from above.
dashboard:
  enabled: false
  # Where people open it, such as https://tools.example.com/rondo. Notices link to it, and its path is the prefix.
  url: ""
  # token or oidc.
  signIn: token
  replicaCount: 2
  # It holds every job, as the operator does.
  resources:
    requests:
      cpu: 100m
      memory: 256Mi
    limits:
      memory: 1Gi
  podLabels: {}
  podAnnotations: {}
  serviceAnnotations: {}
  serviceAccountAnnotations: {}
  # For the host and path of the url.
  ingress:
    enabled: false
    className: ""
    annotations: {}
    # Empty means the controller's default certificate.
    tlsSecretName: ""
  oidc:
    # The image of oauth2-proxy 7.15.2 or later, with its tag.
    image: ""
    issuerUrl: ""
    clientId: ""
    # A Secret with the keys client-secret and cookie-secret.
    secretName: ""
    scope: openid email profile
    # These four must give the names that your RoleBindings use.
    userClaim: email
    userPrefix: ""
    groupsClaim: groups
    groupPrefix: ""
    # For oauth2-proxy, such as --provider-ca-file and the volume that holds that file.
    extraArgs: []
    extraVolumes: []
    extraVolumeMounts: []
    resources:
      requests:
        cpu: 10m
        memory: 32Mi
      limits:
        memory: 128Mi

# Keeps an overloaded API server from refusing the renewals of the Lease. It is a cluster-wide object.
flowSchema:
  enabled: false
  # The PriorityLevelConfiguration for those calls. Kubernetes keeps this one for its own controllers' Leases.
  priorityLevel: leader-election

networkPolicy:
  enabled: false
  # Add `from` to admit only Prometheus.
  ingress:
    - ports:
        - {port: http, protocol: TCP}
  # The operator calls nothing but the API server. Add `to` to name its addresses.
  egress:
    - ports:
        - {port: 443, protocol: TCP}
        - {port: 6443, protocol: TCP}
        - {port: 8443, protocol: TCP}
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  # The labels by which your Prometheus selects ServiceMonitors.
  labels: {}
  interval: 30s
  scrapeTimeout: 20s
  metricRelabelings: []

# Needs the Prometheus Operator. The rules are in files/alerts.yaml.
prometheusRule:
  enabled: false
  # The labels by which your Prometheus selects PrometheusRules.
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # The names of alerts to leave out.
  disabledAlerts: []
  # Picks out this release's series, such as job="rondo". Empty suits the ServiceMonitor above.
  selector: ""

# A ConfigMap for Grafana's sidecar. One dashboard shows every release.
grafanaDashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}
