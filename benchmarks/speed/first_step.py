"""The `emix` command, cut off as soon as it has played its first training episodes."""

import os

from emix.cli import main
from emix.training.loop import Trainer

play_and_learn = Trainer.play_and_learn


def play_and_exit(trainer: Trainer) -> None:
    play_and_learn(trainer)
    os._exit(0)


if __name__ == "__main__":
    Trainer.play_and_learn = play_and_exit
    main()
