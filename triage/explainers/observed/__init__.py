"""Explainers of what the probe saw inside a job, and of training logs that show no crash."""
