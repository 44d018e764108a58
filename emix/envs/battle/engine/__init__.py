"""Combat: what happens in a game loop. It knows nothing of actions, observations or rewards."""
