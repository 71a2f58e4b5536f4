"""What the keys of a PyMARL-family config mean. Nested keys are joined with dots.

Names and values are those of the authors' configuration (github.com/thomyphan/messy_smac, bf12c8a).
A key that appears nowhere here, nor in `incidental`, is taken to affect results.
"""

from typing import Any

_HISTORY = {"learner": "history_q_learner", "mixer": "qmix"}

# The keys that select an algorithm's code. `name` does not: it is free text.
ALGORITHM_SIGNATURES: list[tuple[str, dict[str, Any]]] = [
    ("aerial", _HISTORY | {"state_history": "attention"}),
    ("aerial_no_attention", _HISTORY | {"state_history": "hidden_state"}),
    ("aerial_raw_history", _HISTORY | {"state_history": "state_history"}),
    ("qplex", {"learner": "dmaq_qatten_learner", "mixer": "dmaq"}),
    ("cw_qmix", {"learner": "max_q_learner", "mixer": "qmix", "hysteretic_qmix": False}),
    ("ow_qmix", {"learner": "max_q_learner", "mixer": "qmix", "hysteretic_qmix": True}),
    ("qmix", {"learner": "q_learner", "mixer": "qmix"}),
    ("qmix", {"learner": "nq_learner", "mixer": "qmix"}),
    ("mappo", {"learner": "mappo_learner"}),
    ("mappo", {"learner": "ppo_learner", "critic_type": "cv_critic"}),
]

# The agents and controllers that PyMARL, PyMARL2 and EPyMARL ship for those algorithms.
STOCK_NETWORKS = {
    "agent": ("rnn", "n_rnn", "rnn_ns", "rnn_ppo"),
    "mac": ("basic_mac", "n_mac", "non_shared_mac", "ppo_mac"),
}
BASED_ON = "based_on"

AUTHORS_NAMES = {"aerial_no_attention": "aerial_no_att", "aerial_raw_history": "aerial_raw_history1"}

# Their key, and the settings here that it stands for where the algorithm reads them.
SETTINGS: dict[str, tuple[str, ...]] = {
    "gamma": ("gamma",),
    "lr": ("learning_rate",),
    "optim_alpha": ("rmsprop_alpha",),
    "optim_eps": ("rmsprop_eps",),
    "grad_norm_clip": ("max_gradient_norm",),
    "rnn_hidden_dim": ("agent_width",),
    "hidden_dim": ("agent_width", "critic_width"),
    "test_nepisode": ("test_episodes", "final_test_episodes"),
    "batch_size": ("batch_episodes", "ppo_episodes"),
    "buffer_size": ("replay_episodes",),
    "target_update_interval": ("target_interval_episodes",),
    "target_update_interval_or_tau": ("target_interval_episodes",),
    "epsilon_start": ("epsilon_start",),
    "epsilon_finish": ("epsilon_end",),
    "epsilon_anneal_time": ("epsilon_anneal_steps",),
    "hypernet_embed": ("hypernet_width",),
    "mixing_embed_dim": ("mixing_width",),
    "num_kernel": ("qplex_kernels",),
    "central_mixing_embed_dim": ("central_width",),
    "w": ("low_weight",),
    "ppo_epoch": ("ppo_epochs",),
    "epochs": ("ppo_epochs",),
    "ppo_clip_param": ("ppo_clip",),
    "eps_clip": ("ppo_clip",),
    "td_lambda": ("gae_lambda",),
    "entropy_coef": ("entropy_weight",),
}

# The authors' name for each, and `make_smac`'s.
MESSINESS = {
    "phi": ("env_args.failure_obs_prob", "env_args.phi"),
    "k": ("env_args.randomize_initial_state", "env_args.k"),
}
BACKEND = "env_args.backend"

# PyMARL2's learners that build Adam whatever the config says.
PYMARL2_ADAM_ONLY = ("qplex", "cw_qmix", "ow_qmix", "mappo")

_SMAC = {
    "continuing_episode": False, "difficulty": "7", "heuristic_ai": False, "heuristic_rest": False,
    "move_amount": 2, "step_mul": 8,
    "obs_all_health": True, "obs_own_health": True, "obs_instead_of_state": False, "obs_last_action": False,
    "obs_pathing_grid": False, "obs_terrain_height": False, "obs_timestep_number": False,
    "state_last_action": True, "state_timestep_number": False,
    "reward_death_value": 10, "reward_defeat": 0, "reward_negative_scale": 0.5, "reward_only_positive": True,
    "reward_scale": True, "reward_scale_rate": 20, "reward_sparse": False, "reward_win": 200,
}  # fmt: skip
_DEC_TIGER = {"n_agents": 2, "episode_limit": 4, "failure_obs_prob": 0.15, "fully_observable": False}
# The positions in which the switches of PyMARL2 and EPyMARL do what the authors' code does.
_FORK_SWITCHES = {
    "run": "default", "optimizer": "rmsprop", "q_lambda": False, "use_layer_norm": False,
    "use_orthogonal": False, "gain": 0.01, "use_per": False, "per_alpha": 0.6, "per_beta": 0.4,
    "return_priority": False, "use_rnn": True, "standardise_returns": False, "standardise_rewards": False,
    "evaluation_epsilon": 0, "obs_individual_obs": False, "add_value_last_step": True, "common_reward": True,
    "reward_scalarisation": "sum",
}  # fmt: skip

# The paper's values of the keys that have no setting here.
PAPER: dict[str, Any] = {
    "learner": "q_learner", "runner": "episode", "batch_size_run": 1, "training_iters": 1,
    "checkpoint_path": "",
    "mac": "basic_mac", "agent": "rnn", "agent_output_type": "q", "action_selector": "epsilon_greedy",
    "obs_agent_id": True, "obs_last_action": True, "test_greedy": True, "double_q": True,
    "critic_lr": 5e-4, "recurrent_critic": False, "gated": False,
    "hypernet_layers": 2, "mixing_embed_dim": 32, "w": 1,
    "adv_hypernet_layers": 3, "adv_hypernet_embed": 64, "is_minus_one": True, "weighted_head": True,
    "is_adv_attention": True, "is_stop_gradient": True,
    "central_loss": 1, "qmix_loss": 1, "central_action_embed": 1, "central_mac": "basic_central_mac",
    "central_agent": "central_rnn", "central_rnn_hidden_dim": 64, "central_mixer": "ff",
    "test_nepisode": 16,  # On Dec-Tiger; on SMAC it is a setting.
    **_FORK_SWITCHES,
    **{f"env_args.{key}": value for key, value in (_SMAC | _DEC_TIGER).items()},
}  # fmt: skip
PAPER_MAPPO: dict[str, Any] = PAPER | {
    "runner": "parallel", "batch_size_run": 8, "buffer_size": 32, "target_update_interval": 200,
    "agent_output_type": "pi_logits", "action_selector": "multinomial", "mask_before_softmax": False,
    "epsilon_start": 0.5, "epsilon_finish": 0.05, "epsilon_anneal_time": 100_000,
    "critic_q_fn": "mappo", "critic_baseline_fn": "mappo", "critic_train_mode": "seq", "critic_train_reps": 1,
    "state_history": "state", "env_args.state_last_action": False,
}  # fmt: skip

# Keys that are known to affect results.
KNOWN = {
    *PAPER_MAPPO, *SETTINGS, *(key for _, signature in ALGORITHM_SIGNATURES for key in signature),
    *MESSINESS["phi"], *MESSINESS["k"], BACKEND, BASED_ON,
    "env", "env_args.map_name", "env_args.game_version", "env_args.truncate_episodes", "seed", "t_max",
    "test_interval", "q_nstep",
}  # fmt: skip
