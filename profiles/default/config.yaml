__use_yte__: true
__definitions__:
  - from liefit_workflow.arguments import keep_profile, refuse_dotted_keys, submits
  - refuse_dotted_keys()
  - keep_profile()

# Each result's own record covers its settings, code and inputs, and unlike Snakemake's notes holds
# from any folder.
rerun-triggers: [mtime, software-env]
max-checksum-file-size: 0
# Outputs are written atomically, so redoing what a kill interrupted is always right.
rerun-incomplete: true
scheduler: greedy
# A source that cannot be had costs only the figures that need it.
keep-going: true
# The default rate, over a longer span. Each job that ends adds a timer that wakes the scheduler
# once a span for good, and at a span of a second a hundred of them take most of a core.
?if not submits():
  max-jobs-per-timespan: 3000/30s
