"""Stands in for the few parts of Salt that modules for network devices import."""
