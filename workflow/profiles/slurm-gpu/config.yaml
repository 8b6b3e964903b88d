# The profile `slurm`, with a GPU for each stage of a fit and each timing.
# Your site's settings go into that one.
__use_yte__: true
__definitions__:
  - from liefit_workflow.shipped import profile
  - 'stages = ["project", "neighbors", "fit", "stability"]'
  - 'timings = ["speed", "warp_speed", "race", "scaling_point"]'
  - 'gpus = dict.fromkeys(stages + timings, {"gpu": 1})'

?for key, value in profile("slurm", gpus).items():
  ?key: ?value
