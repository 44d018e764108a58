# What to train. docs/studies.md explains each key, and `emix plan` checks this file and prices a study.
format: 1

study: quick  # the one that snakemake and dvc repro run

variants:
  # Ways of choosing β. Automatic tuning can only lower β, so it starts from two values.
  emix_armijo: {base: emix, set: {beta_tuning: armijo}}
  emix_auto_low: {base: emix, set: {beta_tuning: auto, beta: 0.1}}
  emix_auto_high: {base: emix, set: {beta_tuning: auto, beta: 1}}
  # Ablations
  twin_qmix: {base: emix, set: {beta: 0}}
  emix_one_target: {base: emix, set: {target_mixers: 1}}
  emix_four_targets: {base: emix, set: {target_mixers: 4}}
  emix_frozen: {base: emix, set: {surprise_frozen: true}}
  emix_relu: {base: emix, set: {surprise_output: relu}}
  emix_soft: {base: emix, set: {soft_target: true, beta: 0}}  # Theorem 3 takes E = 0
  # Table 3 gives the surprise network the agents' rate: the first under `fast`, the second under `paper`.
  emix_full_rate: {base: emix, set: {surprise_lr: 0.02}}
  emix_table_3_rate: {base: emix, set: {surprise_lr: 0.0005}}
  smirl_manuscript: {base: smirl_qmix, set: {smirl_formula: manuscript}}
  # The paper's whole budget, under a name of its own so that it can stand beside shorter runs.
  emix_full_length: {base: emix, set: {steps: 2000000}}

# Without `steps`, a run gets its protocol's budget for its task.
# Seeds from 101 up tuned the protocols, so no study uses them.
studies:
  quick:
    description: Six algorithms on two maps, predator-prey and a small grid of β, on short budgets.
    protocol: fast
    seeds: 5
    steps: 100000
    per_task:
      3s_vs_3z: {steps: 200000}
    fidelity: {maps: [3m, 3s_vs_3z]}
    conditions: &conditions  # the first strength of each is that of the paper's claim
      random_actions: [0.1, 0.2]
      noisy_observations: [0.15, 0.1]
      messy: [0.06, 0.15]
      frozen_ally: [0.075, 0.15]
      other_enemies: [0.5, 1]
      many_prey: {task: predator_prey_20, trained_on: predator_prey_easy}
    condition_episodes: 64
    questions:
      emix_leads: {algorithm: emix, against: [qmix, smirl_qmix, vdn, coma, iql]}
    parts:
      maps:
        algorithms: &six [emix, smirl_qmix, qmix, vdn, coma, iql]
        tasks: [3m, 3s_vs_3z]
      predator_prey:
        algorithms: [emix, qmix]
        tasks: [predator_prey_easy]
        # Chosen on QMIX alone, so that its return is positive with 3 prey and falls as they grow in number.
        # That fall is the premise of the stress test. With a penalty of 0.1, QMIX kept away from 15 prey or more.
        set: &prey_rules {task.lone_penalty: 0.05, task.total_reward: 15}
      beta_grid:
        algorithms: [emix]
        tasks: [3m]
        sweep: {beta: [0.001, 0.01, 0.1]}

  # Fixed before any of its runs. published/survey/README.md gives the reasons.
  survey:
    description: The EMIX paper's experiments with three readings of EMIX, and a leaderboard.
    seeds: 5
    conditions: *conditions
    questions:
      emix_beats_qmix:
        algorithm: emix
        against: qmix
        tasks: &twelve [2s_vs_1sc, 2s3z, 3m, 3s_vs_3z, 3s_vs_4z, 3s_vs_5z, 3s5z, 8m, 8m_vs_9m, 10m_vs_11m,
                        so_many_baneling, 5m_vs_6m]
        margin: 2.3  # the authors' own lead over QMIX on their 12 maps
        max_seeds: 120
      emix_leads: {algorithm: emix, against: [smirl_qmix, vdn, coma, iql], tasks: *twelve, margin: 2.3}
      as_printed_beats_qmix: {algorithm: emix_as_printed, against: qmix, tasks: *twelve, margin: 2.3}
      code_of_2020_beats_qmix: {algorithm: emix_2020, against: qmix, tasks: *twelve, margin: 2.3}
      # The margin is the authors' lead on those two maps.
      as_printed_under_table_3: {algorithm: emix_as_printed, against: qmix, protocol: paper, margin: 4.8}
      code_of_2020_under_table_3: {algorithm: emix_2020, against: qmix, protocol: paper, margin: 4.8}
      entity_agent_leads: {algorithm: qmix_agent_entity, against: qmix}
      leaderboard:
        rank: [emix, emix_as_printed, emix_2020, smirl_qmix, qmix, vdn, coma, iql, qplex, qtran, ow_qmix, mappo, ippo,
               qmix_agent_entity]
        tasks: *twelve
    parts:
      maps:
        algorithms: [emix, emix_as_printed, emix_2020, smirl_qmix, qmix, vdn, coma, iql]
        tasks: *twelve
      predator_prey: &predator_prey
        backend: sim
        algorithms: *six
        tasks: [predator_prey_easy, predator_prey_5, predator_prey_10, predator_prey_15, predator_prey_20]
        set: *prey_rules
      table_3:
        protocol: paper
        algorithms: [qmix, emix_as_printed, emix_2020]
        tasks: [3s_vs_5z, 2s3z]
        set: {bootstrap_time_limit: false}  # as in PyMARL, on which the authors built
      beta_grid:  # 0.01 is in the part `maps`
        algorithms: [emix]
        tasks: [3s5z, 10m_vs_11m]
        seeds: 1
        own_seeds: true
        sweep:
          beta: [
            0.001, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.11, 0.12, 0.13, 0.14, 0.15,
            0.16, 0.17, 0.18, 0.19, 0.2, 0.21, 0.22, 0.23, 0.24, 0.25, 0.26, 0.27, 0.28, 0.29, 0.3, 0.31,
            0.32, 0.33, 0.34, 0.35, 0.36, 0.37, 0.38, 0.39, 0.4, 0.41, 0.42, 0.43, 0.44, 0.45, 0.46,
            0.47, 0.48, 0.49, 0.5, 0.51, 0.52, 0.53, 0.54, 0.55, 0.56, 0.57, 0.58, 0.59, 0.6, 0.61, 0.62,
            0.63, 0.64, 0.65, 0.66, 0.67, 0.68, 0.69, 0.7, 0.71, 0.72, 0.73, 0.74, 0.75, 0.76, 0.77,
            0.78, 0.79, 0.8, 0.81, 0.82, 0.83, 0.84, 0.85, 0.86, 0.87, 0.88, 0.89, 0.9, 0.91, 0.92, 0.93,
            0.94, 0.95, 0.96, 0.97, 0.98, 0.99, 1]
      # With fewer runs, the interval of a lead could not rule out a loss of 5 points.
      beta_tuning:
        algorithms: &tuners [emix_armijo, emix_auto_low, emix_auto_high]
        tasks: *twelve
        seeds: 20
      ablations:
        algorithms: [twin_qmix, emix_four_targets]
        tasks: *twelve
        seeds: 20
      stag_hunt:  # the last two are the control, since they were made for such tasks
        algorithms: [emix, smirl_qmix, qmix, vdn, coma, iql, ow_qmix, qtran]
        tasks: [stag_hunt]
      other_maps:
        algorithms: *six
        tasks: &eleven [2m_vs_1z, bane_vs_bane, 2c_vs_64zg, MMM, 25m, 3s5z_vs_3s6z, 6h_vs_8z, corridor, 1c3s5z,
                        27m_vs_30m, MMM2]
      newer_rivals:
        algorithms: [qplex, qtran, ow_qmix, mappo, ippo, qmix_agent_entity]
        tasks: *twelve
      entity_agent:
        algorithms: [qmix_agent_entity]
        tasks: *eleven
      smacv2:
        algorithms: [qmix_agent_entity]
        tasks: [protoss_5_vs_5, terran_5_vs_5, zerg_5_vs_5]

  paper:
    description: Every experiment of the EMIX paper, under the paper's own protocol.
    protocol: paper
    backend: sim  # or sc2, to play the maps on StarCraft II
    seeds: 5
    conditions: *conditions
    questions:
      emix_leads: {algorithm: emix, against: [qmix, smirl_qmix, vdn, coma, iql], margin: 2.3}
    parts:
      maps:
        algorithms: *six
        tasks: *twelve
      predator_prey: *predator_prey
      stag_hunt:
        backend: sim
        algorithms: *six
        tasks: [stag_hunt]
      # The figures named below, which set these parts' maps, are in the authors' manuscript of October 2020
      # (github.com/karush17/ECE1657-Project, commit 3fbcacd, folder doc).
      beta_grid:  # appendix D.3; three quarters of the study's runs
        algorithms: [emix]
        tasks: &beta_maps [3s_vs_3z, 3s_vs_4z, 3s_vs_5z, 3s5z, 8m_vs_9m, 5m_vs_6m]  # temp.png
        sweep:
          beta: [
            0.001, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.11, 0.12, 0.13, 0.14,
            0.15, 0.16, 0.17, 0.18, 0.19, 0.2, 0.21, 0.22, 0.23, 0.24, 0.25, 0.26, 0.27, 0.28, 0.29,
            0.3, 0.31, 0.32, 0.33, 0.34, 0.35, 0.36, 0.37, 0.38, 0.39, 0.4, 0.41, 0.42, 0.43, 0.44,
            0.45, 0.46, 0.47, 0.48, 0.49, 0.5, 0.51, 0.52, 0.53, 0.54, 0.55, 0.56, 0.57, 0.58, 0.59,
            0.6, 0.61, 0.62, 0.63, 0.64, 0.65, 0.66, 0.67, 0.68, 0.69, 0.7, 0.71, 0.72, 0.73, 0.74,
            0.75, 0.76, 0.77, 0.78, 0.79, 0.8, 0.81, 0.82, 0.83, 0.84, 0.85, 0.86, 0.87, 0.88, 0.89,
            0.9, 0.91, 0.92, 0.93, 0.94, 0.95, 0.96, 0.97, 0.98, 0.99, 1]
      beta_tuning:  # neither the manuscript nor the appendix names maps for these methods
        algorithms: *tuners
        tasks: *beta_maps
      energy:  # surprise.png: the energy ratio at β = 0.001 and 0.01
        algorithms: [emix]
        tasks: [3s_vs_3z, 3s_vs_4z, 8m, 8m_vs_9m, 10m_vs_11m, so_many_baneling]
        sweep: {beta: [0.001, 0.01]}
      ablations:
        algorithms: &ablated [twin_qmix, emix_one_target, emix_four_targets, emix_frozen, emix_relu, emix_soft,
                              smirl_manuscript]
        tasks: &ablation_maps [3s_vs_4z, 3s_vs_5z, 3s5z, 8m, so_many_baneling, 5m_vs_6m]  # ablations.png
      surprise_rate:
        algorithms: [emix_table_3_rate]
        tasks: *ablation_maps

  smoke:
    description: Every rule and report on tiny runs. It tests the workflow, and its figures mean nothing.
    protocol: fast
    seeds: [1]
    steps: 600
    set: {test_interval: 200, test_episodes: 4, batch_size: 4, buffer_size: 32}
    fidelity: {maps: [3m], episodes: 16}
    conditions: *conditions
    condition_episodes: 2
    questions:
      emix_leads: {algorithm: emix, against: qmix}
    parts:
      maps:
        algorithms: *six
        tasks: [3m]
      further_learners:
        algorithms: [emix_as_printed, emix_2020, qmix_tuned, qplex, qtran, ow_qmix, mappo, ippo]
        tasks: [3m]
      second_seed:
        algorithms: [emix, qmix]
        tasks: [3m]
        seeds: [2]
      predator_prey:
        algorithms: [emix, qmix]
        tasks: [predator_prey_easy, predator_prey_20]
        set: *prey_rules
      stag_hunt:
        algorithms: [emix, qmix]
        tasks: [stag_hunt]
        steps: 1200
      beta_grid:
        algorithms: [emix]
        tasks: [3m]
        sweep: {beta: [0.001, 0.01, 0.1, 1]}
      beta_tuning:
        algorithms: *tuners
        tasks: [3m]
      ablations:
        algorithms: *ablated
        tasks: [3m]
      full_length:
        protocol: paper
        algorithms: [emix]
        tasks: [3m]

  readings:
    description: EMIX's three readings against QMIX and SMiRL-QMIX, on the paper's maps.
    protocol: fast
    seeds: 5
    parts:
      maps:
        algorithms: [emix, emix_as_printed, emix_2020, smirl_qmix, qmix]
        tasks: *twelve

  smacv2:
    description: Six algorithms on SMACv2's three scenarios of five against five, where no two episodes start alike.
    protocol: fast
    seeds: 5
    parts:
      scenarios:
        algorithms: *six
        tasks: [protoss_5_vs_5, terran_5_vs_5, zerg_5_vs_5]
