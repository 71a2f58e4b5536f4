# A Slurm cluster with a shared file system. Each job's memory and time come from the rules.
executor: slurm
jobs: 500
local-cores: 2
retries: 4
keep-going: true
scheduler: greedy
latency-wait: 120

# Works with or without accounting.
slurm-status-command: squeue

# As in the default profile, the run folders keep their own locks and state.
nolock: true
ignore-incomplete: true
rerun-triggers: mtime

# All but `source-cache`, which would be in the home folder. That may be read-only.
shared-fs-usage: [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]
