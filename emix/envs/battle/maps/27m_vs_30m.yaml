# Source: 27m_vs_30m.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: band
episode_limit: 180
allies:
  - {unit: marine, count: 27, at: [9, 16]}
enemies:
  - {unit: marine, count: 30, at: [23, 16]}
enemy_order: {kind: attack_move, to: [9, 16]}
