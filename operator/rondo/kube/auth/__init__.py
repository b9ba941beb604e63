"""Who the caller is, and whom it trusts, by kubectl's rules."""
