"""Read a data file into a typed table, and count the flow of participants through the exclusions."""
