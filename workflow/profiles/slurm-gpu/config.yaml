# The profile `slurm`, with a GPU for each stage of a fit. Your site's settings go into that one.
__use_yte__: true
__definitions__:
  - from liefit.pipeline.shipped import profile
  - 'gpus = {rule: {"gpu": 1} for rule in ("project", "coordinates", "neighbors", "fit")}'

?for key, value in profile("slurm", gpus).items():
  ?key: ?value
