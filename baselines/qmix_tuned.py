"""QMIX as PyMARL2 tunes it (Hu et al., arXiv:2102.03479): Adam, TD(λ) and batches of 128.

Only its settings differ, and the protocols hold those.
"""

from baselines.qmix import QMIX
from emix import QSettings


class TunedSettings(QSettings):
    groups = ("all", "q_learning", "qmix_tuned")


class TunedQMIX(QMIX):
    settings_class = TunedSettings
