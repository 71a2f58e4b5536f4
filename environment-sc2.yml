# environment.yml plus the client of the real game. docs/starcraft.md says how to install the game and maps.
# From the checkout's root: micromamba create -f environment-sc2.yml && micromamba activate aerial-suite-sc2
name: aerial-suite-sc2
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - git
  - pip
  - pip:
      - --constraint constraints.txt
      # PyPI's `smac` is an unrelated package.
      - git+https://github.com/oxwhirl/smac.git@d6aab33f76abc3849c50463a8592a84f59a5ef84
      - --editable .[sc2]
