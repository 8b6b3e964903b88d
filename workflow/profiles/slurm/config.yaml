# Slurm on CPUs. Add your site's slurm_account and slurm_partition to default-resources.
executor: slurm
jobs: 50
max-threads: 8  # no more than a node has: a job that asks for more waits for ever
local-cores: 2
retries: 2  # each with more memory and time
latency-wait: 60
config: [stand_ins=never, shards=4]

# The stages of a fit work theirs out from the size of the dataset.
default-resources:
  mem_mb: attempt * (4000 + min(input.size_mb, 12000))
  runtime: attempt * (30 + input.size_mb // 100)
  turn: 1

# A job costs a quarter of a minute to schedule, so small ones go together.
groups: {traversals: sheets, effects: measures, sparse_figure: plots}
group-components: {sheets: 4, measures: 4, plots: 4}
# They take turns: side by side, a group would ask for the sum of their cores and memory.
resources: {turn: 1}
set-resource-scopes: {turn: local}

set-resources:
  speed: {slurm_extra: "'--exclusive'"}
  warp_speed: {slurm_extra: "'--exclusive'"}
  editing_speed: {slurm_extra: "'--exclusive'"}
  race: {slurm_extra: "'--exclusive'"}
  scaling_point: {slurm_extra: "'--exclusive'"}
