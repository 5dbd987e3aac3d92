"""A protocol to its Plan: every name checked, every default resolved, every estimate named."""
