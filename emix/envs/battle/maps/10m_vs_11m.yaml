# Source: 10m_vs_11m.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: band
episode_limit: 150
allies:
  - {unit: marine, count: 10, at: [9, 16]}
enemies:
  - {unit: marine, count: 11, at: [23, 16]}
enemy_order: {kind: attack_move, to: [9, 16]}
