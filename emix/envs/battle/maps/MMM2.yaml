# Source: MMM2.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: band
episode_limit: 180
allies:
  - {unit: marine, count: 7, at: [9, 16]}
  - {unit: marauder, count: 2, at: [9, 16]}
  - {unit: medivac, count: 1, at: [9, 16]}
enemies:
  - {unit: marine, count: 8, at: [23, 16]}
  - {unit: marauder, count: 3, at: [23, 16]}
  - {unit: medivac, count: 1, at: [23, 16]}
enemy_order: {kind: attack_move, to: [9, 16]}
