"""How far the battle simulator is from StarCraft II, measured against public figures from the game."""
