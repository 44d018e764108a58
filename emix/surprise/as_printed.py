"""EMIX as its appendix prints it: a ReLU output, two hidden layers in the encoders, and the agents' rate."""

from typing import Any, Literal

from pydantic import Field, model_validator

from emix.surprise.learner import EMIX
from emix.surprise.settings import EmixSettings


class AsPrintedSettings(EmixSettings):
    surprise_output: Literal["softplus", "relu"] = "relu"
    surprise_depth: int = Field(2, gt=0, le=8)
    surprise_lr: float = Field(5e-4, gt=0, le=1e30, description="Unless it is set, the same as lr.")

    @model_validator(mode="before")
    @classmethod
    def _follow_lr(cls, values: Any) -> Any:
        return (
            {"surprise_lr": values["lr"]} | values if isinstance(values, dict) and "lr" in values else values
        )


class EMIXAsPrinted(EMIX):
    settings_class = AsPrintedSettings
