"""In the JAX interpreter: train JaxMARL's QMIX on SMAX, and print each test until the parent stops it."""

import json
import runpy
import sys
import time
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

import jax
from omegaconf import OmegaConf


def main(folder: Path, map_name: str, seed: int) -> None:
    # Its metrics leave the compiled loop only through wandb.log. With this stand-in, wandb is never imported.
    wandb: Any = ModuleType("wandb")
    sys.modules["wandb"] = wandb
    qmix = runpy.run_path(str(folder / "qmix_rnn.py"))

    config = OmegaConf.to_container(OmegaConf.load(folder / "config/alg/ql_rnn_smax.yaml"))
    rollouts = config["TOTAL_TIMESTEPS"] // config["NUM_STEPS"] // config["NUM_ENVS"]
    config |= {
        "MAP_NAME": map_name,
        "WANDB_MODE": "stand-in",
        # By its own settings the first test would come after 500,000 steps, hours late on one core.
        "TEST_INTERVAL": 1.5 / rollouts,  # rounded down to every rollout
        "TEST_NUM_ENVS": 32,
    }

    start, key = time.process_time(), jax.random.PRNGKey(seed)
    env, _ = qmix["env_from_config"](config)
    train = jax.jit(qmix["make_train"](config, env)).lower(key).compile()
    versions = {name: version(name) for name in ("jaxmarl", "jax", "flax")}
    print(json.dumps({"compile_seconds": time.process_time() - start, "versions": versions}), flush=True)

    def log(metrics: dict[str, Any]) -> None:
        test = {"step": int(metrics["env_step"]), "cpu_seconds": time.process_time() - start}
        print(json.dumps(test | {"win_rate": float(metrics["test_returned_won_episode"])}), flush=True)

    wandb.log, start = log, time.process_time()
    jax.block_until_ready(train(key))
    print(json.dumps({"finished": True}), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
