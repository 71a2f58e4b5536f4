# From the checkout's root: micromamba create -f environment.yml && micromamba activate aerial-suite
# The real game's client installs only from git; environment-sc2.yml adds it.
name: aerial-suite
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - pip:
      # Snakemake is not on conda-forge. pip also takes the rest, at the tested versions.
      - --constraint constraints.txt
      - snakemake
      - snakemake-executor-plugin-slurm
      - --editable .
