# Source: 2m_vs_1z.SC2Map and the map registry of oxwhirl/smac, commit d6aab33.
terrain: octagon
episode_limit: 150
allies:
  - {unit: marine, count: 1, at: [13, 12]}
  - {unit: marine, count: 1, at: [19, 12]}
enemies:
  - {unit: zealot, count: 1, at: [16, 19]}
enemy_order: {kind: attack_move, to: [13, 12], or_as_far_as: [19, 12]}
