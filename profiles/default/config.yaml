__use_yte__: true
__definitions__:
  - from liefit_workflow.arguments import keep_profile, refuse_dotted_keys, submits
  - refuse_dotted_keys()
  - keep_profile()

# The other triggers read notes in the working folder. A job's task covers what they do, from any.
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
