"""The sample size of a Plan. `study_size.py` is the entry point."""
