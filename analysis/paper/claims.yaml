# The paper's claims, each with the section that makes it and the test that decides it.
# analysis/claims/claim.py defines the keys; docs/statistics.md explains them.

- id: messy_beats_baselines
  section: "6.3"
  statement: AERIAL beats the state-based baselines on MessySMAC, on average
  test: superior
  experiment: messy_smac
  paper_seeds: 20
  algorithms: [aerial]
  rivals: &baselines [qplex, cw_qmix, ow_qmix, qmix, mappo]

- id: messy_best_on_each_map
  section: "6.3"
  statement: AERIAL is best on each MessySMAC map
  test: superior
  experiment: messy_smac
  paper_seeds: 20
  algorithms: [aerial]
  rivals: &others [aerial_no_attention, aerial_raw_history, qplex, cw_qmix, ow_qmix, qmix, mappo]
  at_each: env

- id: attention_helps
  section: "6.3"
  statement: Attention helps on MessySMAC, on average
  test: superior
  experiment: messy_smac
  paper_seeds: 20
  algorithms: [aerial]
  rivals: [aerial_no_attention]

- id: raw_history_worst
  section: "6.3"
  statement: Raw history is worst on MessySMAC, on average
  test: superior
  experiment: messy_smac
  paper_seeds: 20
  algorithms: [aerial, aerial_no_attention, qplex, cw_qmix, ow_qmix, qmix, mappo]
  rivals: [aerial_raw_history]
  note: >-
    The paper says so of every map, but its own curves tie near 0 on some. This suite's raw-history mixer
    lacks the misalignment that the authors' code has.

- id: messy_harder
  section: "5.1, 6.3"
  statement: MessySMAC is harder than SMAC
  test: harder
  experiment: messy_smac
  paper_seeds: 20
  algorithms: [aerial, aerial_no_attention, aerial_raw_history, qplex, cw_qmix, ow_qmix, qmix, mappo]

- id: smac_competitive
  section: "6.2"
  statement: AERIAL is competitive on SMAC (at most 0.05 behind, on average)
  test: competitive
  experiment: smac
  paper_seeds: 20
  algorithms: [aerial]
  rivals: *baselines
  margin: 0.05

- id: falls_with_phi
  section: "6.4"
  statement: Win rates fall as φ rises
  test: falling
  experiment: robustness
  paper_seeds: 20
  algorithms: &robust [aerial, aerial_no_attention, qplex, qmix]
  along: phi
  note: &plain >-
    The paper divides each map's win rates by its best one. That would make a verdict depend on other runs, so
    the test takes plain win rates.

- id: on_top_over_phi
  section: "6.4"
  statement: AERIAL is on top at every φ
  test: superior
  experiment: robustness
  paper_seeds: 20
  algorithms: [aerial]
  rivals: &robust_rivals [aerial_no_attention, qplex, qmix]
  along: phi
  at_each: phi
  note: *plain

- id: falls_with_k
  section: "6.4"
  statement: Win rates fall as K rises
  test: falling
  experiment: robustness
  paper_seeds: 20
  algorithms: *robust
  along: k
  note: *plain

- id: on_top_over_k
  section: "6.4"
  statement: AERIAL is on top at every K
  test: superior
  experiment: robustness
  paper_seeds: 20
  algorithms: [aerial]
  rivals: *robust_rivals
  along: k
  at_each: k
  note: *plain

- id: qplex_mixer_no_difference
  section: "6"
  statement: QPLEX's mixer makes no difference to AERIAL (under 0.05)
  test: equivalent
  experiment: messy_smac
  algorithms: [aerial_qplex]
  rivals: [aerial]
  margin: 0.05
  note: The paper does not say where it tried this. The test uses MessySMAC.

- id: dec_tiger_aerial_first
  section: "6.1"
  statement: AERIAL is best on Dec-Tiger
  test: earns_more
  experiment: dec_tiger
  paper_seeds: 50
  algorithms: [aerial]
  rivals: *others
  note: &horizon The authors' code bootstraps past the fourth step; by default this suite does not.

- id: dec_tiger_no_attention_second
  section: "6.1"
  statement: AERIAL without attention beats the other six on Dec-Tiger
  test: earns_more
  experiment: dec_tiger
  paper_seeds: 50
  algorithms: [aerial_no_attention]
  rivals: &with_state [aerial_raw_history, qplex, cw_qmix, ow_qmix, qmix, mappo]
  note: *horizon

- id: dec_tiger_state_opens_at_once
  section: "6.1"
  statement: State-based learners and raw history open the same door at once
  test: learns
  experiment: dec_tiger
  paper_seeds: 50
  algorithms: *with_state
  policy: opens at once
  note: *horizon

- id: dec_tiger_no_attention_listens
  section: "6.1"
  statement: AERIAL without attention mostly learns only to listen
  test: learns
  experiment: dec_tiger
  paper_seeds: 50
  algorithms: [aerial_no_attention]
  policy: only listens
  note: *horizon

- id: dec_tiger_optimum
  section: "6.1"
  statement: Dec-Tiger's optimum is 4.8
  test: optimum

- id: table2
  section: "4.1"
  statement: Table 2 gives Dec-Tiger's values at the last step
  test: table2
