# One machine. Jobs share its cores and its memory.
__use_yte__: true
__definitions__:
  - from aerial.workflow.machine import memory_mb

cores: all
resources:
  mem_mb: ?memory_mb()
retries: 2
keep-going: true
scheduler: greedy

# Each run locks its own folder and says there whether it is finished, so Snakemake's records of
# earlier jobs are not needed, and a killed Snakemake leaves nothing to unlock or clean up.
nolock: true
ignore-incomplete: true
rerun-triggers: mtime

# All but `source-cache`, which would be in the home folder. That may be read-only.
shared-fs-usage: [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]
