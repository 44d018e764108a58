# Source: 3s_vs_4z.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: open
episode_limit: 200
allies:
  - {unit: stalker, count: 3, at: [9, 16]}
enemies:
  - {unit: zealot, count: 4, at: [23, 16]}
enemy_order: {kind: attack_move, to: [9, 16]}
