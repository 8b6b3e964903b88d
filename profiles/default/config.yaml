__use_yte__: true
__definitions__:
  - from liefit.pipeline.arguments import refuse_dotted_keys
  - refuse_dotted_keys()

# Each result's own record covers its settings, code and inputs, and unlike Snakemake's notes holds
# from any folder.
rerun-triggers: [mtime, software-env]
max-checksum-file-size: 0
# Outputs are written atomically, so redoing what a kill interrupted is always right.
rerun-incomplete: true
scheduler: greedy
# A source that cannot be had costs only the figures that need it.
keep-going: true
