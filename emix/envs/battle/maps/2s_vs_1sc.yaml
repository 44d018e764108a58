# Source: 2s_vs_1sc.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: pentagon
episode_limit: 300
allies:
  - {unit: stalker, count: 1, at: [11.1208, 10.338]}
  - {unit: stalker, count: 1, at: [16.976, 10.3662]}
enemies:
  - {unit: spine_crawler, count: 1, at: [14, 20]}  # inferred: a structure snaps to the grid from (13.92, 20.04)
enemy_order: {kind: none}
