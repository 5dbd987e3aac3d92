"""Shared code of each kind's `sizing.py`. `model.py` is the interface."""
