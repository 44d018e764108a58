# Source: corridor.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: corridor
episode_limit: 400
allies:
  - {unit: zealot, count: 6, at: [19.0397, 19.1198]}
enemies:
  - {unit: zergling, count: 24, at: [27.91, 28.24]}
enemy_order: {kind: attack_move, to: [4.47, 4.3298]}
