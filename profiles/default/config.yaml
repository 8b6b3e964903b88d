# Without `code`, which goes by a script's date and so reruns it for an edited comment.
# Each rule's `task` parameter holds a hash of its code instead.
rerun-triggers: [mtime, params, input, software-env]
# Outputs are written atomically, so redoing what a kill interrupted is always right.
rerun-incomplete: true
scheduler: greedy
# A source that cannot be had costs only the figures that need it.
keep-going: true
