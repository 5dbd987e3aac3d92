"""The actual error rates of a study, estimated by simulation."""
