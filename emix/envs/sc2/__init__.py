"""StarCraft II itself, played through pysc2 and the package smac or smacv2."""
