"""The `emix` command, cut off as soon as it has played its first training episodes."""

import os
from typing import Any

from emix.cli import main
from emix.cli.start import lasting_objects

with lasting_objects():  # as the command imports it
    from emix.training.rollout import Player

collect = Player.collect


def collect_and_exit(*arguments: Any) -> Any:
    collect(*arguments)
    os._exit(0)


if __name__ == "__main__":
    Player.collect = collect_and_exit
    main()
