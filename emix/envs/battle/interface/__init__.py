"""SMAC's interface: actions, masks, observations, state, reward and endings, read off a table of units."""
