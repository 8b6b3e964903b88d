"""The passes over the pairs that every family has, on the CPU and on a GPU."""
