"""Computation of results from a Plan and a table: the steps that all kinds share, from populations to multiplicity."""
