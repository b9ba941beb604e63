"""The steps of a pass. Each reads the job as it stands and yields changes, of the types in its signature."""
