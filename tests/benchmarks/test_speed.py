"""The speed benchmark's arithmetic and bookkeeping. Nothing here needs a peer or depends on a time."""

import json
import math
import os
import sys

import pytest

from benchmarks.speed import cli, curves, steady, store
from benchmarks.speed.measures import simulator
from benchmarks.speed.options import Options
from benchmarks.speed.peers.errors import PeerError
from benchmarks.speed.peers.jaxmarl import jax_script
from benchmarks.speed.results import Result, Target
from benchmarks.speed.timing import Turn, on_cores, take_turns, usable_cores
from emix import Settings
from emix.training.config import PROTOCOLS


def run(seconds, win_rate=0.8, step=10_000):
    return {"curve": [{"step": step, "cpu_seconds": seconds, "win_rate": win_rate}]}


@pytest.fixture
def tiny_protocols(monkeypatch):
    tiny = {"batch_size": 2, "buffer_size": 40, "test_episodes": 2, "target_update_interval": 24}
    for protocol in PROTOCOLS:
        monkeypatch.setitem(PROTOCOLS, protocol, {"groups": {"all": tiny}})


def test_sides_alternate_and_a_steady_drift_falls_on_all_repeats_alike():
    calls = []

    def side(name):
        return lambda turn: calls.append(name) or {"seconds": turn.number}

    tallies = take_turns({"a": side("a"), "b": side("b")}, repeats=3)
    assert calls == ["a", "b"] * 6
    assert tallies["a"] == [{"seconds": 5}] * 3
    assert sum(Turn(number, 6).share(200) for number in range(6)) == 200


def test_evaluation_is_charged_at_the_protocols_share(monkeypatch):
    monkeypatch.setattr(steady, "mean_length", lambda task: 50)
    tally = {"train": 10, "episodes": 2, "test": 7, "test_steps": 700}
    # 1,000 steps are 20 episodes of 5 s, and one test of 4 x 50 steps of 0.01 s.
    settings = Settings(test_episodes=4, test_interval=1000)
    assert steady.seconds_per_step([tally], "3m", settings) == pytest.approx([102 / 1000])


@pytest.mark.parametrize(
    ("ours", "other", "measured", "verdict"),
    [
        ([run(10), run(5), run(40, 0.1)], [run(80)], "8", "met"),
        ([run(10)], [run(70)], "7", "missed"),
        ([run(10)], [run(90, 0.1)], "more than 9", "met"),
        ([run(10)], [run(70, 0.1)], "more than 7", "undecided"),
        ([run(10, 0.1)], [run(70)], "less than 7", "missed"),
        ([run(1, 0.1), run(10), run(20)], [run(100)], "5 to 10", "undecided"),
        ([run(10, 0.1)], [run(900, 0.1)], "unknown", "undecided"),
    ],
)
def test_a_run_that_gave_up_is_only_a_bound(ours, other, measured, verdict):
    result = Result()
    curves.judge_sooner(result, "sooner", Target(low=8), ours, other, unjudged="")
    assert (result.rows[0]["measured"], result.rows[0]["verdict"]) == (measured, verdict)
    json.dumps(result.as_json(), allow_nan=False)


def test_a_saved_run_is_repeated_only_for_a_reason(tmp_path, monkeypatch):
    trained = []

    def give_up(protocol, task, seed, step_cap):
        trained.append(step_cap)
        return run(1, 0.0, step_cap)["curve"]

    def ensure(**chosen):
        curves.ensure_run(Options(json=tmp_path / "speed.json", **chosen), "paper", "3m", 201)

    monkeypatch.setattr(curves, "_train", give_up)
    ensure(step_cap=20)
    ensure(step_cap=10)
    ensure(step_cap=30)
    ensure(step_cap=29, fresh=True)
    monkeypatch.setitem(PROTOCOLS, "paper", {"groups": {"all": {"lr": 0.1}}})
    assert not curves.our_runs(Options(json=tmp_path / "speed.json"), Result(), "paper", "3m")
    ensure(step_cap=28)
    assert trained == [20, 30, 29, 28]


def test_the_timed_stretch_is_a_whole_target_interval_on_a_full_buffer(tiny_protocols):
    with steady.steady_run("qmix", "3m", "paper") as ours:
        assert len(ours.trainer.replay) == 40
        for side, count in ((ours.update_turn, "updates"), (ours.run_turn, "episodes")):
            played = ours.trainer.replay.played
            tallies = take_turns({"ours": side}, repeats=2)["ours"]
            assert sum(tally[count] for tally in tallies) == ours.trainer.replay.played - played == 24


def test_pieces_merge_and_absent_peers_are_named(tmp_path, tiny_protocols, monkeypatch, capsys):
    monkeypatch.setattr(simulator, "SECONDS_PER_TURN", 0.01)
    common = ["--json", str(tmp_path / "speed.json"), "--maps", "3m", "--repeats", "1"]
    cli.main([*common, "--only", "update", "outside", "--pymarl", str(tmp_path)])
    cli.main([*common, "--only", "simulator", "learning", "--seeds", "201", "--step-cap", "100"])
    table = capsys.readouterr().out
    assert "not a checkout of PyMARL" in table and "--jaxmarl-python" in table

    saved = json.loads((tmp_path / "speed.json").read_text())
    assert (saved["format"], saved["source"]) == (1, "simulator")
    verdicts = {name: measure["rows"][0]["verdict"] for name, measure in saved["measures"].items()}
    assert verdicts.pop("outside") in ("met", "missed")
    assert verdicts == {"update": "no peer", "simulator": "no peer", "learning": "1 of 5 seeds"}
    assert "plain torch" in saved["measures"]["update"]["rows"][0]["measure"]
    assert math.isfinite(saved["runs"]["fast/3m/201"]["curve"][-1]["win_rate"])


def test_a_failing_peer_says_why():
    with pytest.raises(PeerError, match=r"absent\.py"), jax_script(sys.executable, "absent.py") as script:
        script.receive()


def test_another_file_is_not_overwritten(tmp_path):
    (path := tmp_path / "other.json").write_text(json.dumps(store.HEADER | {"format": 2}))
    with pytest.raises(SystemExit, match="another --json"):
        cli.main(["--json", str(path), "--only", "update"])


@pytest.mark.skipif(not usable_cores(), reason="this system has no affinity")
def test_cores_are_held_and_given_back():
    before = os.sched_getaffinity(0)
    with on_cores(1):
        assert usable_cores() == 1
    assert os.sched_getaffinity(0) == before
