"""PettingZoo in both directions: its environments as tasks, and our tasks as its environments."""
