# Source: 6h_vs_8z.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: small_arena
episode_limit: 150
allies:
  - {unit: hydralisk, count: 6, at: [14.5998, 9.49]}
enemies:
  - {unit: zealot, count: 8, at: [14.41, 16.7597]}
enemy_order: {kind: attack_move, to: [14.5998, 9.49]}
