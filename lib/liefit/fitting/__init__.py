"""From settings and items to a model. `stages` has the steps in order."""
