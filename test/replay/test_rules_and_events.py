import json

from support.bags import country, drive, read_csv, write_bag


def parameters(folder, text):
    (folder / "p.yaml").write_text(f"/**: {{ros__parameters: {{{text}}}}}")
    return folder / "p.yaml"


def test_each_rule_gets_a_column_and_the_events_agree_with_the_table(replayed, tmp_path):
    path = write_bag(tmp_path / "trip", drive(10, rate=5) + drive(70, country, 5)[20:])
    rules = parameters(tmp_path, 'rules.open_road: "category=rural|motorway, light=day, speed>5"')
    rows = replayed(path, "--params", rules)
    expected = [str(int((row["category"], row["valid"]) == ("rural", "1"))) for row in rows]
    assert [row["rule_open_road"] for row in rows] == expected
    assert set(expected) == {"0", "1"}
    events = [row for row in read_csv(tmp_path / "out/events.csv") if row["field"] == "category"]
    switch = next(row for row in rows if row["category"] == "rural")
    assert [(e["value"], e["start_s"], e["end_s"]) for e in events] == [
        ("urban", "0.0", switch["time_s"]),
        ("rural", switch["time_s"], rows[-1]["time_s"]),
    ]
    assert events[1]["latitude"] == switch["latitude"]


def test_a_misspelt_rule_is_refused_and_a_misspelt_class_is_named(cli, replayed, tmp_path):
    path = write_bag(tmp_path / "trip", drive(3))
    wrong = parameters(tmp_path, "rules.a: weather!=snwo")
    cli("replay", path, "--params", wrong, "--out", tmp_path / "out", fails="did you mean 'snow'")
    replayed(path, "--params", parameters(tmp_path, "quick_classes: tunel"))
    (warning,) = json.loads((tmp_path / "out/result.json").read_text())["warnings"]
    assert warning.startswith("quick_classes names 'tunel'")
