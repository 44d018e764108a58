"""The version of each built-in learner, with the loop that trains it.

It goes up whenever the same settings and seed learn something else, and studies then train its runs anew.
tests/training/test_snapshots.py fails until it has.
"""

LEARNER_VERSIONS = {"emix": 1, "smirl_qmix": 1, "qmix": 1, "vdn": 1, "coma": 1, "iql": 1}
