"""The cached steps of `liefit learn`. The command runs them in its process, and rules as jobs."""
