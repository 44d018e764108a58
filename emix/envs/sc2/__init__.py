"""StarCraft II itself, played through the smac and pysc2 packages."""
