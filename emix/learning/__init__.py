"""What all learners share.

Axes: N agents, A actions, S slots and M transitions. An episode of L transitions has L + 1 slots, and a batch
lays its episodes end to end, so nothing is padded and no loss needs a mask.
"""
