import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hook_plugin.config import Config, parse_value, set_value
from hook_plugin.errors import ConfigError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("brief:\n  max_chars: 9\n  max_items: many\n", "line 3: brief.max_items must be a whole"),
        ("brief:\n  max_items: true\n", "line 2: brief.max_items must be a whole"),
        ("\nbrief:\n  max_item: 3\n", "line 3: brief.max_item is not .* mean brief.max_items"),
        ("embedder: {provider: locl}", "line 1: embedder.provider must be local, none, openai"),
        ("embedder: none", "line 1: embedder must hold keys"),
        ("memory_file: ../CLAUDE.md", "line 1: memory_file must be"),
        ("exclude: /one", "line 1: exclude must be a list"),
        ("exclude: [/a]\nexclude: [/b]", "line 2: exclude is set twice"),
        ("memory_file: auto\nexclude: [/a\n", r"line 2 \(exclude: \[/a\)"),
        ("exclude: [\n", "line 2: expected"),
        ("just words", "line 1: expected settings"),
    ],
)
def test_a_mistake_is_reported_with_its_key_and_line(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)

    with pytest.raises(ConfigError, match=message):
        Config.load(tmp_path / "config.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_reads_and_edits_the_file_as_it_was_saved(tmp_path, encoding):
    file = tmp_path / "config.yaml"
    text = "# café\r\n\r\nbrief:\r\n  max_items: 3  # few\r\n"
    file.write_bytes(text.encode(encoding))
    assert Config.load(file)["brief.max_items"] == 3

    set_value(file, "brief.max_items", 4)

    assert file.read_bytes() == text.replace("3", "4").encode(encoding)


LAYOUTS = [
    "",
    "brief:\n\tmax_items: 1\n\tmax_chars:\xa09\n",
    "```yaml\nbrief:\xa0\n  max_chars: 9\n```\n",
    "# note",
    "brief:\n",
    "brief: {}  # note\n",
    "brief: {max_chars: 9}\nexclude: []",
    "---\nbrief:\n    max_items:\n    max_chars: 9 # note\n",
    "exclude:\n  - /a\n  - /b  # note\nmemory_file: 'none'\n",
]
CHANGES = [
    ("brief.max_items", 3),
    ("brief.max_chars", 10),
    ("exclude", ["/a b", "~/é: #"]),
    ("exclude", []),
    ("memory_file", "NOTES.md"),
    ("embedder.provider", "none"),
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(LAYOUTS), st.lists(st.sampled_from(CHANGES), max_size=4))
def test_setting_a_key_keeps_the_other_keys_and_the_comments(tmp_path, layout, changes):
    file = tmp_path / "config.yaml"
    file.write_text(layout)
    expected = dict(Config.load(file).values) | dict(changes)
    for key, value in changes:
        set_value(file, key, value)

    assert Config.load(file).values == expected
    assert file.read_text().count("# note") == layout.count("# note")


def test_values_are_read_as_people_type_them():
    assert parse_value("exclude", "~/clients") == ["~/clients"]
    assert parse_value("exclude", "[/a, /b]") == ["/a", "/b"]
    assert parse_value("memory_file", "none") == "none"
    assert parse_value("brief.max_items", "null") is None


def test_the_command_puts_a_wrong_value_right_and_refuses_another(plain):
    plain.home.config.write_text("brief:\n  max_items: many\n")
    assert "line 2: brief.max_items" in plain.run("brief", status=1).stderr

    plain.run("config", "set", "brief.max_items", "4")

    assert "whole number" in plain.run("config", "set", "brief.max_items", "-1", status=1).stderr
    assert plain.run("config", "get", "brief.max_items").stdout == "4\n"


def test_a_project_can_have_its_own_memory_file(plain):
    plain.run("config", "set", "memory_file", "none", "--project", ".")

    assert plain.json("config", "get", "memory_file") == "none"
    assert plain.json("config", "get", "memory_file", cwd=plain.root) == "auto"


def test_a_value_that_looks_like_a_date_is_reported_with_key_and_line(plain):
    plain.home.config.write_text("exclude: []\nmemory_file: 2026-13-45\n")

    assert "line 2: memory_file" in plain.run("config", "get", status=1).stderr


def test_set_says_that_it_worked_when_another_mistake_remains(plain):
    plain.home.config.write_text("brief:\n  max_item: 3\n")

    error = plain.run("config", "set", "brief.max_chars", "500", status=1).stderr
    assert "brief.max_chars was set" in error
    assert "brief.max_item is not a setting" in error
