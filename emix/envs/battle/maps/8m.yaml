# Source: 8m.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: band
episode_limit: 120
allies:
  - {unit: marine, count: 8, at: [9, 16]}
enemies:
  - {unit: marine, count: 8, at: [23, 16]}
enemy_order: {kind: attack_move, to: [9, 16]}
