"""Light, weather and surface through the commands, and the figures on honesty."""

import json

import pytest
from rosbags.highlevel import AnyReader

from support.bags import country, drive, read_csv, town, write_bag
from support.cameras import compress

CONDITIONS = ("light", "weather", "surface")


def test_classify_and_evaluate_tell_the_conditions(cli, categorizer, tmp_path):
    (tmp_path / "a.png").write_bytes(compress(town(), ".png"))
    cli("classify", tmp_path / "a.png", "--out", tmp_path / "answers.csv")
    (row,) = read_csv(tmp_path / "answers.csv")
    expected = [(name, value) for name, (value, _) in categorizer(town()).conditions.items()]
    assert list(row.items())[-3:] == expected
    assert expected[0] == ("light", "day")
    (tmp_path / "labels.csv").write_text("file,category,Light\na.png,urban,Day\na.png,,night")
    cli("evaluate", tmp_path, "--out", tmp_path / "out")
    figures = json.loads((tmp_path / "out/evaluation.json").read_text())
    assert (figures["model"], figures["conditions"]["light"]["accuracy"]) == ("fast", 0.5)
    (tmp_path / "labels.csv").write_text("file,category,weather\na.png,urban,rian")
    cli("evaluate", tmp_path, fails="did you mean 'rain'")


def test_replay_smooths_stores_and_scores_them(cli, replayed, tmp_path):
    labels = tmp_path / "trip.labels.csv"
    labels.write_text("start_s,end_s,category,light\n0,0.95,urban,day\n1,2,urban,night")
    rows = replayed(path := write_bag(tmp_path / "trip", drive(20)), "--mcap")
    assert list(rows[0])[16:21] == ["valid", "uncertain", *CONDITIONS]
    assert {row["light"] for row in rows} == {"day"}
    assert replayed(path, "--mcap") == rows, "from the store"
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    assert metrics["conditions"] == {"light": pytest.approx(0.5), "weather": None, "surface": None}
    with AnyReader([tmp_path / "out/scenes.mcap"]) as reader:
        messages = [reader.deserialize(data, link.msgtype) for link, _, data in reader.messages()]
    assert {tuple(each.name for each in message.conditions) for message in messages} == {CONDITIONS}
    labels.write_text("start_s,end_s,category,light\n0,2,urban,day\n1,2,,night")
    cli("replay", path, "--out", tmp_path / "out", fails="Line 3 .* overlaps a stretch of day")


def test_the_metrics_and_the_report_show_how_far_valid_can_be_trusted(replayed, tmp_path):
    (tmp_path / "trip.labels.csv").write_text("start_s,end_s,category\n0,14,urban")
    rows = replayed(write_bag(tmp_path / "trip", drive(10, rate=5) + drive(70, country, 5)[20:]))
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    valid = [row["category"] for row in rows if row["valid"] == "1"]
    assert {"urban", "rural"} == set(valid)
    assert metrics["valid_share"] == pytest.approx(len(valid) / len(rows))
    assert metrics["wrong_when_valid"] == pytest.approx(valid.count("rural") / len(valid))
    assert sum(each["count"] for each in metrics["reliability"]) == len(rows)
    assert (tmp_path / "out/report.html").read_text().count("<circle") == len(
        metrics["reliability"]
    )
