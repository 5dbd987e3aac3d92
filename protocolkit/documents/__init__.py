"""What each document says, as format-neutral blocks. Rounds numbers, and computes none."""
