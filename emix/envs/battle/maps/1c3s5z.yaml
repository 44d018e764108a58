# Source: 1c3s5z.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: band
episode_limit: 180
allies:
  - {unit: colossus, count: 1, at: [9, 16]}
  - {unit: stalker, count: 3, at: [9, 16]}
  - {unit: zealot, count: 5, at: [9, 16]}
enemies:
  - {unit: colossus, count: 1, at: [23, 16]}
  - {unit: stalker, count: 3, at: [23, 16]}
  - {unit: zealot, count: 5, at: [23, 16]}
enemy_order: {kind: attack_move, to: [9, 16]}
