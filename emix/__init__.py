"""A reproducibility and benchmarking suite for cooperative multi-agent reinforcement learning.

The names below are the whole Python interface. They load on first use, since torch is slow to import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emix.api import Results as Results
    from emix.api import load_results as load_results
    from emix.envs.conditions.wrapper import Condition as Condition
    from emix.envs.make import make_env as make_env
    from emix.envs.protocol import EnvSpec as EnvSpec
    from emix.envs.zoo.parallel import parallel_env as parallel_env
    from emix.errors import EmixError as EmixError
    from emix.learning.choices import best_available as best_available
    from emix.learning.episodes import Batch as Batch
    from emix.learning.episodes import Episode as Episode
    from emix.learning.learner import Learner as Learner
    from emix.learning.mixer import QMixer as QMixer
    from emix.learning.network import AgentNetwork as AgentNetwork
    from emix.learning.normalised import NormalisedRNN as NormalisedRNN
    from emix.learning.on_policy import OnPolicyLearner as OnPolicyLearner
    from emix.learning.on_policy import Step as Step
    from emix.learning.optimiser import Optimiser as Optimiser
    from emix.learning.perceptron import perceptron as perceptron
    from emix.learning.q_learner import QLearner as QLearner
    from emix.learning.recurrent import GRU as GRU
    from emix.learning.recurrent import RecurrentNetwork as RecurrentNetwork
    from emix.learning.settings import OnPolicySettings as OnPolicySettings
    from emix.learning.settings import QSettings as QSettings
    from emix.learning.settings import Settings as Settings
    from emix.learning.targets import frozen_copy as frozen_copy
    from emix.learning.targets import lambda_returns as lambda_returns
    from emix.learning.targets import value_of as value_of
    from emix.reporting.article.appendix import appendix as appendix
    from emix.reporting.article.plot import plot as plot
    from emix.reporting.article.table import table as table
    from emix.training.policy import load_policy as load_policy

__version__ = "0.3.0"

_MODULES = {
    "AgentNetwork": "emix.learning.network",
    "Batch": "emix.learning.episodes",
    "Condition": "emix.envs.conditions.wrapper",
    "EmixError": "emix.errors",
    "EnvSpec": "emix.envs.protocol",
    "Episode": "emix.learning.episodes",
    "GRU": "emix.learning.recurrent",
    "Learner": "emix.learning.learner",
    "NormalisedRNN": "emix.learning.normalised",
    "OnPolicyLearner": "emix.learning.on_policy",
    "OnPolicySettings": "emix.learning.settings",
    "Optimiser": "emix.learning.optimiser",
    "QLearner": "emix.learning.q_learner",
    "QMixer": "emix.learning.mixer",
    "QSettings": "emix.learning.settings",
    "RecurrentNetwork": "emix.learning.recurrent",
    "Results": "emix.api",
    "Settings": "emix.learning.settings",
    "Step": "emix.learning.on_policy",
    "appendix": "emix.reporting.article.appendix",
    "best_available": "emix.learning.choices",
    "frozen_copy": "emix.learning.targets",
    "lambda_returns": "emix.learning.targets",
    "load_policy": "emix.training.policy",
    "load_results": "emix.api",
    "make_env": "emix.envs.make",
    "parallel_env": "emix.envs.zoo.parallel",
    "perceptron": "emix.learning.perceptron",
    "plot": "emix.reporting.article.plot",
    "table": "emix.reporting.article.table",
    "value_of": "emix.learning.targets",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'emix' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
