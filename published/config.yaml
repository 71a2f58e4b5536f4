# The runs whose logs are kept in this folder, all with the paper's settings.
# `aerial run published/config.yaml` trains them again, under `results/`.
name: published
experiments:
  # The simulator's likeness to the real game
  smac:
    algorithms: [qmix]
    maps: [3s5z, 10m_vs_11m, 2c_vs_64zg, 3s_vs_5z, 5m_vs_6m, 3s5z_vs_3s6z]
    seeds: 2
  # Figure 3. AERIAL's outcome splits by seed, so it gets more.
  dec_tiger:
    env: dec_tiger
    parts:
      - algorithms: [aerial_no_attention, aerial_raw_history, qplex, cw_qmix, ow_qmix, qmix, mappo]
        seeds: 5
      - algorithms: [aerial]
        seeds: 10
  # Whether Figure 3 depends on how the authors' code treats the horizon
  dec_tiger_bootstrap:
    env: dec_tiger
    algorithms: [aerial]
    seeds: 10
    bootstrap_horizon: true
  # The headline claim, on the map with the paper's largest gap
  messy_smac:
    algorithms: [aerial, aerial_no_attention, qmix]
    maps: [3s_vs_5z]
    phi: 0.15
    k: 10
    seeds: 5
