"""Reads the inputs that several jobs share, or that take more than a query."""
