# Earlier versions of the protocols, so that their runs can be resumed and added to. These never change.
fast:
  1:
    groups:
      all:
        steps: 500000
        rnn_hidden_dim: 32
        hold_dead_agents: true
        optimiser: muon
        lr: 0.02
        lr_decay: 0.95
        optim_alpha: 0.999
        optim_eps: 1.0e-8
      q_learning:
        parallel_episodes: 32
        episodes_per_update: 8
        buffer_size: 2000
        momentum: 0.8
        mixer_lr_share: 0.15
        mixing_embed_dim: 16
        hypernet_embed: 32
        td_lambda: 0.7
        target_update_interval: 240
        epsilon_finish: 0.1
      emix:
        surprise_lr: 0.0003
        surprise_hidden_dim: 64
        beta_lr: 0.02
      emix_2020:
        surprise_hidden_dim: 64
      qmix_tuned:
        episodes_per_update: 4
        batch_size: 128
        target_update_interval: 80
        optimiser: adam
        lr: 0.01
        momentum: 0.9
        td_lambda: 0.6
      qplex:
        adv_hypernet_embed: 32
      ppo:
        parallel_episodes: 32
        batch_size: 32
        lr: 0.005
        critic_lr: 0.008
        momentum: 0.8
        ppo_epoch: 6
        td_lambda: 0.95
        entropy_coef: 0.003
        epsilon_start: 0
        epsilon_finish: 0
      coma:
        parallel_episodes: 16
        episodes_per_update: 16
        batch_size: 16
        buffer_size: 16
        momentum: 0.85
        td_lambda: 0.8
        target_update_interval: 8
        epsilon_start: 0.5
        epsilon_anneal_time: 20000
        critic_lr: 0.008
        critic_hidden_dim: 64
        critic_slots_per_step: 8
    tasks:
      3m: {steps: 200000}
      8m: {steps: 200000}
      so_many_baneling: {steps: 200000}
      2s_vs_1sc: {steps: 300000}
      3s_vs_3z: {steps: 300000}
      2s3z: {steps: 350000}
      3s_vs_4z: {steps: 450000}
      10m_vs_11m: {steps: 500000}
      8m_vs_9m: {steps: 700000}
      3s5z: {steps: 800000}
      5m_vs_6m: {steps: 900000}
      3s_vs_5z: {steps: 1000000}
      predator_prey: {steps: 200000}
      stag_hunt: {steps: 200000}
      protoss_5_vs_5: {steps: 500000}
      terran_5_vs_5: {steps: 500000}
      zerg_5_vs_5: {steps: 500000}
