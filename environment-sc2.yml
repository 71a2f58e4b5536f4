# environment.yml plus what the client of the real game needs. docs/starcraft.md adds the client, game and maps.
# From the checkout's root: micromamba create -f environment-sc2.yml && micromamba activate aerial-suite-sc2
name: aerial-suite-sc2
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - c-compiler  # Snakemake needs `immutables`, which has no wheel for this Python.
  - git
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[sc2]
