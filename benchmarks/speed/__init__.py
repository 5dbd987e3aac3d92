"""Speed benchmarks: `beside_r` compares with R and the targets, and `growth` measures scaling."""
