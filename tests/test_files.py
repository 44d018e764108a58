import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emix import EmixError
from emix.files import parse_yaml, read_json, read_yaml, replacing

DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "is empty"),
        (b"\x89PNG\xff", "not UTF-8"),
        (b"a: [1\nb: 2", "line 2: not valid YAML"),
        (b"a: 1\na: 2", "'a' is given twice"),
        (b"a: 2024-13-45", "not valid YAML"),
        (b"a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        (b"a: &a [*a]", "refers to itself"),
        (b"[" * 5000, "levels deep"),
        (DOUBLING.encode(), "aliases expanded"),
        (b"#" * (2 << 20), "larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_yaml_is_named(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(EmixError, match=message):
        read_yaml(tmp_path / "file")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_reads_as_people_save_it(tmp_path, encoding):
    (tmp_path / "file").write_text("a: &a {lr: 1e-3}\r\nb: {<<: *a, task: 3m}\r\n", encoding)
    assert read_yaml(tmp_path / "file")["b"] == {"lr": 0.001, "task": "3m"}


def test_deep_json_is_refused(tmp_path):
    (tmp_path / "file").write_text("[" * 100_000)
    with pytest.raises(EmixError, match="nested too deeply"):
        read_json(tmp_path / "file")


PIECES = [
    *"[]{}:,-?|>'\"#%\n\t\0 ",
    "a",
    "1",
    "&a ",
    "*a",
    "<<: ",
    "!!int ",
    "!!bool ",
    "!!set ",
    "!!timestamp ",
    "0x",
    "1e",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_read_or_refused_with_its_source(text):
    try:
        parse_yaml(text, "the source")
    except EmixError as error:
        assert str(error).startswith("the source")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "file") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
