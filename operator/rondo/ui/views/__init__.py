"""What each page shows, as JSON. A view is a function of ViewInputs and a Query, and does no I/O."""
