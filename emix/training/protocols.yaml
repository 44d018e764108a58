# How each protocol departs from the defaults in emix/learning/settings.py. A settings class names the groups
# that apply to it. Without a test_interval, a run is evaluated 20 times. docs/protocols.md gives the method.
paper:
  groups:
    all:
      test_interval: 10000
    coma:
      parallel_episodes: 8
      episodes_per_update: 8
      batch_size: 8
      buffer_size: 8
      epsilon_start: 0.5
      epsilon_anneal_time: 100000
      td_lambda: 0.8

fast:
  groups:
    all:
      steps: 200000
      parallel_episodes: 16
      rnn_hidden_dim: 32
      optimiser: adam
      lr: 0.004
      optim_alpha: 0.999
      optim_eps: 1.0e-8
    q_learning:
      episodes_per_update: 8
      buffer_size: 2000
      td_lambda: 0.6
      target_update_interval: 160
      epsilon_finish: 0.1
      epsilon_anneal_time: 20000
    emix:
      surprise_lr: 0.0001
      surprise_hidden_dim: 128
    coma:
      episodes_per_update: 16
      batch_size: 16
      buffer_size: 16
      td_lambda: 0.8
      target_update_interval: 20
      epsilon_start: 0.5
      epsilon_anneal_time: 20000
      critic_lr: 0.002
      critic_hidden_dim: 64
      critic_slots_per_step: 8
  tasks:
    3m: {steps: 250000}
    predator_prey: {steps: 100000}
