# The profile `slurm`, with a GPU for each stage of a fit and each timing.
# Your site's settings go into that one, and LIEFIT_GPU_PARTITION names the partition of these.
__use_yte__: true
__definitions__:
  - import os
  - from liefit_workflow.shipped import profile
  - 'stages = ["project", "neighbors", "fit", "learn"]'
  - 'timings = ["speed", "warp_speed", "race", "scaling_point"]'
  - 'named = os.environ.get("LIEFIT_GPU_PARTITION")'
  - 'partition = {"slurm_partition": named} if named else {}'
  - 'gpus = dict.fromkeys(stages + timings, {"gpu": 1} | partition)'

?for key, value in profile("slurm", gpus).items():
  ?key: ?value
