"""Carries landmarks or masks from a few pictures to all. `points` has the steps in order."""
