"""Numbers and file names as people type them into studies, maps and --set."""

import pytest

from emix import EmixError
from emix.cli.assignments import parse_assignments
from emix.envs.tasks import find_task
from emix.files import parse_yaml
from emix.study.params import read_params
from emix.training.config import resolve_run


def study_with(tmp_path, line):
    (tmp_path / "params.yaml").write_text(
        f"study: a\nstudies:\n  a:\n    {line}\n    parts: {{b: {{algorithms: [qmix], tasks: [3m]}}}}\n"
    )
    return read_params(tmp_path / "params.yaml").studies["a"]


@pytest.mark.parametrize("text", ["020000", "20_000", "2e4", "20000.000", "020_000"])
def test_a_budget_reads_alike_however_it_is_typed(tmp_path, text):
    assert study_with(tmp_path, f"steps: {text}").steps == 20_000


def test_leading_zeros_change_no_number():
    assert parse_yaml("[0, 007, 08, 010, -010, 0.5, 0x10, '010']", "") == [0, 7, 8, 10, -10, 0.5, 16, "010"]


@pytest.mark.parametrize("text", ["20.000", "'20.000'"])
def test_a_budget_that_may_hold_thousands_is_refused(tmp_path, text):
    with pytest.raises(EmixError, match=r"steps: 20\.000 could be 20 or 20000"):
        study_with(tmp_path, f"steps: {text}")


def test_only_a_whole_setting_is_in_doubt():
    def settings(assignment):
        return resolve_run(
            "qmix", "3m", seed=1, protocol="fast", overrides=parse_assignments([assignment])
        ).settings

    assert settings("gamma=1.000")["gamma"] == 1
    with pytest.raises(EmixError, match="could be 5 or 5000"):
        settings("buffer_size=5.000")


def test_a_map_file_in_capitals_is_read_and_its_limit_is_not_guessed(tmp_path):
    path = tmp_path / "duel.YAML"
    path.write_text("base: 3m\nepisode_limit: 0100\n")
    assert find_task(str(path)).spec().episode_limit == 100
    path.write_text("base: 3m\nepisode_limit: 1.000\n")
    with pytest.raises(EmixError, match=r"episode_limit: 1\.000 could be 1 or 1000"):
        find_task(str(path))
