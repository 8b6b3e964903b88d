"""A run of `liefit learn`, from the user's files to a folder of results. See `running.py` first."""
