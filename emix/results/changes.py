"""The table's `changes`: the settings that make a run a variant of its algorithm."""

from collections.abc import Mapping

# No protocol sets these. They are repeated from the settings classes, which need torch.
# A test holds the two together.
SWITCHES: dict[str, dict[str, object]] = {
    "emix": {
        "beta": 0.01,
        "beta_tuning": "fixed",
        "soft_target": False,
        "surprise_frozen": False,
        "surprise_output": "softplus",
        "target_mixers": 2,
    },
    "smirl_qmix": {"smirl_formula": "berseth"},
}


def switched(algorithm: str, settings: Mapping[str, object]) -> dict[str, object]:
    usual = SWITCHES.get(algorithm, {})
    return {key: settings[key] for key in usual if settings.get(key, usual[key]) != usual[key]}


def changes_text(changes: Mapping[str, object]) -> str:
    return " ".join(f"{key}={as_text(changes[key])}" for key in sorted(changes))


def as_text(value: object) -> str:
    """Spell a setting's value as labels and the table's `changes` do."""
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
