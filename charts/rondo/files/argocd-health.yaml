# Health checks for Argo CD, which does not read conditions by itself:
#   kubectl --namespace argocd patch configmap argocd-cm --patch-file argocd-health.yaml
# Each script stands alone, and uses none of the libraries that Argo CD withholds.
data:
  # Outcomes do not count: a failed instance is no reason to fail a sync.
  resource.customizations.health.rondo.dev_ScheduledJob: |
    local status = obj.status or {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" and condition.observedGeneration == obj.metadata.generation then
        if condition.status ~= "True" then
          return {status = "Degraded", message = condition.message}
        end
        return {status = obj.spec.suspend and "Suspended" or "Healthy", message = status.summary}
      end
    end
    return {status = "Progressing", message = "Waiting for the operator"}
  resource.customizations.health.rondo.dev_ContinuousJob: |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready = conditions.Ready
    if ready == nil or ready.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator"}
    end
    if ready.status ~= "True" then
      return {status = "Degraded", message = ready.message}
    end
    local health = "Progressing"
    if status.phase == "Suspended" then
      health = "Suspended"
    elseif status.phase == "Running" then
      health = "Healthy"
    elseif status.phase == "Backoff" then
      health = "Degraded"
    end
    return {status = health, message = status.message}
  resource.customizations.health.rondo.dev_Backfill: |
    local status = obj.status or {}
    -- An ended Backfill stays so, whatever happens to its spec.
    if status.phase == "Complete" then
      return {status = "Healthy", message = status.message}
    elseif status.phase == "Failed" then
      return {status = "Degraded", message = status.message}
    elseif status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator"}
    end
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" and condition.status ~= "True" then
        return {status = "Degraded", message = condition.message}
      end
    end
    return {status = status.phase == "Suspended" and "Suspended" or "Progressing", message = status.message}
