"""Whether an instance may start. The operator, `plan`, `why` and the dashboard all ask the Gate."""
