"""Blocks, number formats, tables and plots: what the kinds and the documents build their text from."""
