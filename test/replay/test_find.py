"""`find`, on results with made-up answers."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader

from scene_categorizer.base.columns import COLUMNS
from scene_categorizer.base.rules import Rule
from scene_categorizer.base.spreadsheet import csv_bytes
from scene_categorizer.replay.scene_table import SceneTable
from support.bags import START, column, drive, read_csv, town, write_bag
from support.needs import ROOT
from support.results import made_up

HOSTILE = "=<img src=x onerror=alert(1)> #?"
NAMES = ["urban", "rural", "a,b", '"so"', "=1+1", "é"]
CELLS = {
    "category": st.sampled_from(NAMES),
    "map_category": st.sampled_from([*NAMES, "", None]),
    "light": st.sampled_from(["day", "night", ""]),
    "speed_mps": st.none() | st.sampled_from([0.0, 1e-05, 2.5, 20, 20.01, -3.0]),
    "stale": st.sampled_from([0, 0, 1]),
    "valid": st.sampled_from([0, 1, 1]),
}
TERMS = st.sampled_from(
    [
        *(f"{f}{r}{v}" for f in CELLS if "cat" in f for r in ("=", "!=") for v in ("é", "é|urban")),
        *(f"speed{r}{v}" for r in ("=", "!=", "<", "<=", ">", ">=") for v in (0, 20)),
        *("category!=unknown", 'map_category="so"', "light=day", "light!=day", "lens!=dirty"),
        *("valid=0", "stale=1", "speed!=0|2.5", "next_distance_m!=3"),
    ]
)


@given(st.lists(st.fixed_dictionaries(CELLS), min_size=1), st.lists(TERMS, min_size=1, max_size=3))
def test_a_rule_means_the_same_on_columns_as_in_the_nodes(tmp_path_factory, rows, terms):
    path, header = tmp_path_factory.getbasetemp() / "scenes.csv", [*COLUMNS, "light"]
    path.write_bytes(csv_bytes(header, ([row.get(name) for name in header] for row in rows)))
    rule, table = Rule.parse(", ".join(terms), "The rule"), SceneTable(path)
    assert table.matching(rule).tolist() == [n for n, row in enumerate(rows) if rule.holds(row)]
    names, places = table.names("map_category", table.rows)
    assert names[places].tolist() == [row["map_category"] or "" for row in rows]


@pytest.fixture
def found(cli, tmp_path):
    def run(rule, *options, results="results", **checks):
        out = tmp_path / "hits"
        said = cli("find", tmp_path / results, "--where", rule, "--out", out, *options, **checks)
        rows = read_csv(out / "hits.csv") if out.exists() else []
        run.said = said
        return [(r["recording"], float(r["start_s"]), float(r["end_s"])) for r in rows]

    return run


def junctions(*spans):
    return lambda t: {"landmark": "junction" if any(a <= t < b for a, b in spans) else "none"}


def test_near_hits_are_one_and_a_gap_ends_a_hit(found, tmp_path):
    made_up(tmp_path / "results/a", 60, junctions((2, 4), (8.5, 10), (15, 16), (58, 99)))
    made_up(tmp_path / "results/day2/a", 60, junctions((10, 40)), gap=(20, 30))
    assert found("landmark=junction") == [
        *(("a", 2, 10), ("a", 15, 16), ("a", 58, 60)),
        *(("day2/a", 10, 20), ("day2/a", 30, 40)),
    ]
    assert found("landmark=junction", "--margin", 0)[:2] == [("a", 2, 4), ("a", 8.5, 10)]
    assert found("landmark=junction, light=night") == []
    assert "Nothing matches" in (tmp_path / "hits/hits.html").read_text()


def test_names_come_from_the_results(found, tmp_path):
    lens = {"lens": ["clean", "dirty"]}
    made_up(tmp_path / "results/a", 9, lambda t: {"lens": "dirty" if t > 4 else "clean"}, lens)
    made_up(tmp_path / "results/b", 9)
    assert found("lens=dirty") == [("a", 4.5, 9)]
    assert "such as b, have no column lens" in found.said.err
    found("lens=dirtu", fails="did you mean 'dirty'")
    found("ligth=day", fails="did you mean 'light'")
    found("light=day", results="absent", fails="no replay results in")


def test_released_results_are_searched_as_far_as_their_columns_go(found, tmp_path):
    shutil.copytree(ROOT / "test/fixtures/format1/results", tmp_path / "results/long")
    shutil.unpack_archive(Path(__file__).with_name("results-0.1.0.zip"), tmp_path / "results/short")
    found("light=night", fails="no column of these results; replay them again")
    assert found("category=tunnel") == [("long", 11, 22)]
    assert "<img" in (tmp_path / "hits/hits.html").read_text()
    assert found("valid=1") == [("long", 0, 30), ("short", 0, 1.1)]
    found("category=tunnel", "--clips", fails="long failed")
    assert "name its folder with --recordings" in found.said.err
    (tmp_path / "drives").mkdir()
    write_bag(tmp_path / "drives/synthetic_drive", drive(31, lambda _: town(), rate=1))
    found("category=tunnel", "--clips", "--recordings", tmp_path / "drives")
    with AnyReader([tmp_path / "hits/clips/001_long_11s"]) as clip:
        assert (clip.start_time / 1e9 - START, clip.message_count) == (6, 44)


def test_a_damaged_table_is_named_and_the_rest_are_searched(found, tmp_path):
    made_up(tmp_path / "results/a", 3)
    table = made_up(tmp_path / "results/b", 3) / "scenes.csv"
    table.write_bytes(table.read_bytes()[:-9])
    (tmp_path / "results/a/observations.npz").unlink()
    (tmp_path / "results/a/loop").symlink_to(tmp_path)
    assert found("speed>1", fails="b failed") == [("a", 0, 3)]
    assert "is not as `replay` wrote it" in found.said.err


@pytest.mark.parametrize("name", ["hits.csv", "hits.html"])
def test_a_file_of_another_kind_stays(cli, tmp_path, name):
    made_up(tmp_path / "a", 3)
    (tmp_path / name).write_text("mine")
    cli("find", tmp_path, "--where", "speed>1", "--out", tmp_path, fails="exists and is not")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", name]


@pytest.mark.full_install
def test_the_page_shows_a_frame_of_each_hit_and_names_stay_text(found, tmp_path, browser):
    folder = made_up(tmp_path / "results" / HOSTILE, 30, junctions((2, 4), (20, 26)))
    found("landmark=junction")
    assert column(tmp_path / "hits/hits.csv", "recording") == [f"'{HOSTILE}"] * 2
    page = browser(tmp_path / "hits/hits.html")
    assert page.inner_text("figure b") == f"1. {HOSTILE}"
    # A made-up thumbnail is 16 pixels wider than the number of its frame.
    assert page.evaluate("[...document.images].map(i => i.naturalWidth - 16)") == [5, 45]
    page.click("text=Report")
    assert page.inner_text("body") == json.loads((folder / "result.json").read_text())["name"]
