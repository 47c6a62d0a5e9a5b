"""Writes simulated and replayed data as users' files."""
