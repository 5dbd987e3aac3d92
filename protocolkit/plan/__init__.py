"""The Plan, its fingerprint and its expressions, and the resolver that each kind's `spec.py` is given."""
