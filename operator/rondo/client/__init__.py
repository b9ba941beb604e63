"""What the commands and the dashboard share: `cluster` loads a Catalog, `explain` answers, and `actions` change."""
