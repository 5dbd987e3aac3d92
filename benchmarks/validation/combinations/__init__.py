"""Type I error and power for pairwise combinations of design options.

The studies are generated from the manual's definitions of `assume`. No module here imports the product's simulators.
"""
