# Source: bane_vs_bane.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: octagon
episode_limit: 200
allies:
  - {unit: zergling, count: 20, at: [16, 11]}
  - {unit: baneling, count: 4, at: [16, 8]}
enemies:
  - {unit: zergling, count: 20, at: [16, 21]}
  - {unit: baneling, count: 4, at: [16, 24]}
enemy_order: {kind: attack_move, to: [16, 8]}
