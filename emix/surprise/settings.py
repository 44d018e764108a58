"""EMIX's own settings. docs/algorithms.md gives the reason for each choice that the paper leaves open."""

from typing import Literal, Self

from pydantic import Field, model_validator

from emix.learning.settings import QSettings

BETA_FLOOR, BETA_CEILING = 0.001, 1.0


class EmixSettings(QSettings):
    groups = ("all", "q_learning", "emix")

    target_mixers: int = Field(2, gt=0, le=64)
    beta: float = Field(0.01, ge=0, le=BETA_CEILING, description="Or, under automatic tuning, its start.")
    beta_tuning: Literal["fixed", "armijo", "auto"] = "fixed"
    beta_lr: float = Field(5e-4, gt=0, le=1, description="Adam's rate on log β.")

    surprise_lr: float = Field(2e-5, gt=0, le=1e30, description="Low, since V drifts at the rate of Q.")
    surprise_anchor: float = Field(0.0, ge=0, le=1e30, description="Weight of the pull of V towards 0.")
    surprise_frozen: bool = False
    surprise_output: Literal["softplus", "relu"] = "softplus"
    surprise_hidden_dim: int = Field(256, gt=0, le=4096)
    surprise_embed_dim: int = Field(4, gt=0, le=256)
    surprise_depth: int = Field(1, gt=0, le=8, description="Hidden layers in each encoder.")

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.beta_tuning == "auto" and self.beta < BETA_FLOOR:
            raise ValueError(f"automatic tuning needs a beta of at least {BETA_FLOOR} to start from")
        return self
