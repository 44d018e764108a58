# Source: so_many_baneling.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: diagonal
episode_limit: 100
allies:
  - {unit: zealot, count: 7, at: [11.469, 12.0234]}
enemies:
  - {unit: baneling, count: 32, at: [27.91, 28.24]}
enemy_order: {kind: attack_move, to: [4.47, 4.3298]}
