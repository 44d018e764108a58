# Source: 3s5z.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: band
episode_limit: 150
allies:
  - {unit: stalker, count: 3, at: [9, 16]}
  - {unit: zealot, count: 5, at: [9, 16]}
enemies:
  - {unit: stalker, count: 3, at: [23, 16]}
  - {unit: zealot, count: 5, at: [23, 16]}
enemy_order: {kind: attack_move, to: [9, 16]}
enemy_types: [zealot, stalker]  # SMAC numbers the two sides' types in opposite orders here
