# From the checkout's root: micromamba create -f environment.yml && micromamba activate aerial-suite
# For the real game, use environment-sc2.yml.
name: aerial-suite
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - c-compiler  # Snakemake needs `immutables`, which has no wheel for this Python.
  - pip
  - pip:
      # Snakemake is not on conda-forge. pip also takes the rest, at the tested versions.
      - --constraint constraints.txt
      - snakemake
      - snakemake-executor-plugin-slurm
      - --editable .
