"""The built-in algorithms, in the order in which reports list them. Reading this imports none of them."""

from typing import NamedTuple


class BuiltIn(NamedTuple):
    label: str
    reference: str  # module:Class, as a user names their own
    # It goes up whenever the same settings and seed learn something else, and studies then train its runs
    # anew. tests/training/test_snapshots.py fails until it has.
    version: int


BUILT_IN = {
    "emix": BuiltIn("EMIX", "emix.surprise.learner:EMIX", version=1),
    "smirl_qmix": BuiltIn("SMiRL-QMIX", "baselines.smirl_qmix:SmirlQMIX", version=1),
    "qmix": BuiltIn("QMIX", "baselines.qmix:QMIX", version=1),
    "vdn": BuiltIn("VDN", "baselines.vdn:VDN", version=1),
    "coma": BuiltIn("COMA", "baselines.coma:COMA", version=1),
    "iql": BuiltIn("IQL", "baselines.iql:IQL", version=1),
    "emix_as_printed": BuiltIn("EMIX as printed", "emix.surprise.as_printed:EMIXAsPrinted", version=1),
    "emix_2020": BuiltIn("EMIX 2020", "emix.surprise.authors_2020:EMIX2020", version=1),
    "qmix_tuned": BuiltIn("Tuned QMIX", "baselines.qmix_tuned:TunedQMIX", version=1),
    "qplex": BuiltIn("QPLEX", "baselines.qplex:QPLEX", version=1),
    "mappo": BuiltIn("MAPPO", "baselines.mappo:MAPPO", version=1),
    "ippo": BuiltIn("IPPO", "baselines.ippo:IPPO", version=1),
}
# A study's variant may take the name of any other, since it could before that one was built in.
RESERVED_NAMES = ("emix", "smirl_qmix", "qmix", "vdn", "coma", "iql")
