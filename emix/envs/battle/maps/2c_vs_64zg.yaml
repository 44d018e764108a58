# Source: 2c_vs_64zg.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: plateau
episode_limit: 400
allies:
  - {unit: colossus, count: 1, at: [16, 16]}
  - {unit: colossus, count: 1, at: [16, 16]}
enemies:
  - {unit: zergling, count: 64, at: [16, 9]}
enemy_order: {kind: hunt}
