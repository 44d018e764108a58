format: 1
terrain: |
  ############
  #..........#
  #....cc....#
  #....##....#
  #..........#
  ############
episode_limit: 40
allies:
  - {unit: veteran, count: 2, at: [2.5, 3]}
  - {unit: medivac, at: [2.5, 3]}
enemies:
  - {unit: zergling, count: 3, at: [9.5, 3]}
enemy_order: {kind: attack_move, to: [2.5, 3]}
units:
  veteran: {like: marine, life: 55, weapon: {damage: 7}}
  zergling: {speed: 2.5}
rules: {scan_range: 4}
