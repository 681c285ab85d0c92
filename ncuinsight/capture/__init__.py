"""Runs a program under the user's own ncu. The only part of the package that needs a GPU."""
