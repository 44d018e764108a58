"""A study folder in which to run the real Snakemake and DVC."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import yaml

from emix.results.manifest import read_manifest
from emix.study.scaffold import ensure_git, write_study_folder

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 1800  # only so that a hang ends


class Folder:
    def __init__(self, path):
        self.path = path
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "SNAKEMAKE_"))
        }
        self.env |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "DVC_NO_ANALYTICS": "1",
            "DVC_SITE_CACHE_DIR": str(path.parent / "dvc-site"),
        }

    @classmethod
    def new(cls, path, params=None):
        write_study_folder(path, papers_studies=True)
        ensure_git(path)
        if params:
            (path / "params.yaml").write_text(yaml.safe_dump(params))
        return cls(path)

    def start(self, *command):
        return subprocess.Popen(
            command,
            cwd=self.path,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A shell ignores SIGINT in what it starts in the background, as it may have started pytest.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *command, fails=False):
        process = self.start(*command)
        try:
            output, _ = process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
        assert bool(process.returncode) == fails, output
        return output

    def pending(self, *options):
        """Return how many jobs of each rule Snakemake would run."""
        output = self.run("snakemake", "--dry-run", *options)
        counts = re.findall(r"^(train|evaluate|collect|fidelity|replay|report) +(\d+)$", output, re.MULTILINE)
        assert counts or "Nothing to be done" in output, output
        return {rule: int(count) for rule, count in counts}

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new, 1))

    def read(self, pattern):
        return {str(path.relative_to(self.path)): path.read_bytes() for path in self.path.glob(pattern)}

    def planned_runs(self, study):
        return [dict(run) for run in read_manifest(self.path / "results/studies" / study).runs]

    def wait_for_step(self, process, beyond):
        """Return the step of the run in progress, once it has passed `beyond`."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            for text in self.read("results/runs/*/*/*/progress.json").values():
                if (step := json.loads(text)["step"]) > beyond:
                    return step
            time.sleep(0.05)
        raise AssertionError(process.communicate(timeout=10)[0])


def trained(output):
    return sorted(re.findall(r"Job \d+: Training (.*)", output))
