# Rules that all maps share. Times are normal-speed game seconds and distances are cells.
#   data: the catalogues of StarCraft II 4.10.0.75689, with the ladder's balance (SC2Mapster/SC2GameData)
#   measured: on real 3m episodes (LAMDA-RL/ODIS)
#   fitted: chosen to agree with the figures that docs/fidelity.md lists
minimum_damage: 0.5  # data
shield_per_second: 2  # data
shield_delay: 10  # data
min_weapon_delay: -0.0625  # data: each cooldown is the period plus a uniform draw between these two
max_weapon_delay: 0.125  # data
arc_slop: 11.25  # data, in degrees
scan_range: 5  # data: the least distance at which an enemy unit notices a target
scan_margin: 0.5  # data: how far past its weapon's range it notices one
scan_period: 0.5  # fitted: how often a marching unit looks for a target
attacker_memory: 3  # measured; that a unit also stays alert for as long is fitted
help_radius: 4  # data
help_period: 2  # data
leash: 21  # data
formation_diameter: 6  # data
overlap: 0.0615  # measured: how far bodies may sink into each other and into walls
look_ahead: 0.05  # fitted: how far off a walking unit begins to steer round another
swerve: 0.25  # fitted: the part of a full sidestep that a unit makes for one that walks towards it
change_sides: 0.3  # fitted: how much straighter, in cosines, the other way round must be for a ranged unit to take it
max_side_changes: 8  # fitted: how often it does so on one detour
give_way: 0.75  # fitted: the part of the overlap that the first placed of two such friends yields
