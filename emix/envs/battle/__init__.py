"""A simulator of the battles of SMAC, the StarCraft Multi-Agent Challenge."""
