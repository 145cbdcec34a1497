"""Crashes that another release explains."""
