"""SMACv2: battles whose teams and positions are drawn anew for each episode."""
