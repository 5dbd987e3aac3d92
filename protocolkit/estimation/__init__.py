"""Estimators that the kinds share. `model_terms.py` and each `_spec.py` load no numerical library."""
