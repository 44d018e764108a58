# Source: 3m.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: band
episode_limit: 60
allies:
  - {unit: marine, count: 3, at: [9, 16]}
enemies:
  - {unit: marine, count: 3, at: [23, 16]}
enemy_order: {kind: attack_move, to: [9, 16]}
