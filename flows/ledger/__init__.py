"""The record of runs, their results and their stored models."""
