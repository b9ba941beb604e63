# Health checks for Argo CD, which does not read conditions by itself:
#   kubectl --namespace argocd patch configmap argocd-cm --patch-file argocd-health.yaml
# Only Healthy lets a sync go on: Degraded fails it, and Suspended or Progressing holds it up. So the status says whether
# the manifest works, and how the runs went is in the message.
# The script uses none of the libraries that Argo CD withholds.
data:
  resource.customizations.health.rondo.dev_ScheduledJob: &check |
    local status, conditions = obj.status or {}, {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, healthy = conditions.Ready, conditions.Healthy
    -- An ended Backfill stays so, whatever happens to its spec.
    local ended = obj.kind == "Backfill" and (status.phase == "Complete" or status.phase == "Failed")
    if ready == nil or (not ended and ready.observedGeneration ~= obj.metadata.generation) then
      return {status = "Progressing", message = "Waiting for the operator"}
    elseif ready.reason == "Updating" then
      return {status = "Progressing", message = ready.message}
    elseif ready.status ~= "True" and not ended then
      return {status = "Degraded", message = ready.message}
    end

    local trouble = healthy ~= nil and healthy.status == "False" and healthy.message
    local message = status.summary or status.message or status.lastRunTasks or ""
    -- As with a Deployment, a ContinuousJob's manifest works once its pod runs.
    if obj.kind == "ContinuousJob" and status.phase ~= "Running" and status.phase ~= "Suspended" then
      return {status = trouble and "Degraded" or "Progressing", message = trouble or message}
    elseif trouble then
      message = "Needs attention: " .. trouble
    end
    return {status = "Healthy", message = (obj.spec.suspend and "Suspended. " or "") .. message}
  resource.customizations.health.rondo.dev_Backfill: *check
  resource.customizations.health.rondo.dev_Calendar: *check
  resource.customizations.health.rondo.dev_ContinuousJob: *check
  resource.customizations.health.rondo.dev_Notifier: *check
  resource.customizations.health.rondo.dev_Pipeline: *check
  resource.customizations.health.rondo.dev_Pool: *check
  # A run may take hours, and one that has failed must not fail every later sync.
  resource.customizations.health.rondo.dev_Run: |
    local status = obj.status or {}
    if status.phase == nil then
      return {status = "Progressing", message = "Waiting for the operator"}
    elseif status.reason == "PipelineNotFound" or status.reason == "InvalidParameters" then
      return {status = "Degraded", message = status.message}
    end
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Healthy" and condition.status == "False" then
        return {status = "Healthy", message = "Needs attention: " .. condition.message}
      end
    end
    return {status = "Healthy", message = status.phase .. ": " .. (status.progress or "")}
