import json
import re
import resource
import subprocess
import sys

import pytest

from support.bags import country, read_csv, town
from support.cameras import compress


@pytest.fixture
def classes(tmp_path):
    for folder, scene in (("Urban", town), ("rural", country)):
        (tmp_path / "data" / folder).mkdir(parents=True)
        for index in range(3):
            (tmp_path / "data" / folder / f"{index}.png").write_bytes(
                compress(scene(index), ".png")
            )
    (tmp_path / "data/rural/black.jpg").write_bytes(compress(town() * 0))
    return tmp_path / "data"


def test_classify_writes_the_public_columns_and_goes_on_past_a_bad_file(
    cli, classes, tmp_path, monkeypatch, categorizer
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=cmd.png").write_bytes(compress(town(), ".png"))
    (classes / "junk.jpg").write_text("junk")
    cli(
        "classify",
        "=cmd.png",
        classes,
        "--out",
        "out.csv",
        fails="junk.jpg: .* no readable picture",
    )
    first, *rest = read_csv(tmp_path / "out.csv")
    assert (
        ",".join(first)
        == "file,category,confidence,unknown,unknown_score,usable,landmark,"
        + "light,weather,surface"
    )
    assert (first["file"], first["category"], first["unknown"], first["usable"]) == (
        "'=cmd.png",
        "urban",
        "0",
        "1",
    )
    assert float(first["confidence"]) == round(categorizer(town()).confidence, 4)
    assert (len(rest), rest[-1]["usable"], rest[-1]["unknown_score"]) == (7, "0", "0.0")
    cli("classify", "=cmd.png", "--out", "=cmd.png", fails="one of the inputs")
    cli("classify", "absent", fails="no picture or folder")


def test_evaluate_counts_an_unusable_picture_as_wrong(cli, classes, tmp_path):
    assert "Confusion" in cli("evaluate", classes, "--out", tmp_path).out
    figures = json.loads((tmp_path / "evaluation.json").read_text())
    assert (figures["accuracy"], figures["refused"], figures["unknown_auroc"]) == (
        6 / 7,
        1 / 7,
        None,
    )
    assert "labelled rural: black.jpg" in (tmp_path / "evaluation.html").read_text()
    (classes / "rural").rename(classes / "rurall")
    cli("evaluate", classes, fails="did you mean 'rural'")


def test_explain_shows_regions_a_reconstruction_and_traversals(cli, classes, tmp_path):
    cli("explain", classes / "Urban/0.png", "--out", tmp_path / "why.html")
    pictures = re.findall(r'src="(.+?)"', (tmp_path / "why.html").read_text())
    assert (len(pictures), len(set(pictures))) == (3 + 6 * 5, 3 + 6 * 4)


def test_label_marks_its_labels_and_never_overwrites(cli, classes, tmp_path):
    out = tmp_path / "labels.csv"
    cli("label", classes, "--out", out)
    rows = read_csv(out)
    assert [row["category"] for row in rows] == ["urban"] * 3 + ["rural"] * 3 + [""]
    assert {row["labelled_by"] for row in rows} == {"model-labelled"}
    assert "1.000" in cli("evaluate", out).out
    cli("label", classes, "--out", out, fails="never overwritten")


def test_label_names_an_empty_picture_and_goes_on(cli, classes, tmp_path):
    (classes / "rural/1.png").write_bytes(b"")
    assert "rural/1.png" in cli("label", classes, "--out", tmp_path / "labels.csv").err
    assert [(row["file"], row["category"]) for row in read_csv(tmp_path / "labels.csv")[3:5]] == [
        ("data/rural/0.png", "rural"),
        ("data/rural/2.png", "rural"),
    ]


@pytest.mark.full_install
def test_the_label_page_puts_doubt_first_and_saves_corrections(cli, classes, tmp_path, browser):
    cli("label", classes, "--out", tmp_path / "labels.csv")
    page = browser(tmp_path / "labels.html")
    assert "black.jpg" in page.inner_text("figcaption")
    page.select_option("select", "tunnel")
    with page.expect_download() as download:
        page.click("#save")
    saved = read_csv(download.value.path())
    assert (saved[-1]["category"], saved[-1]["labelled_by"]) == ("tunnel", "corrected")
    assert saved[:-1] == read_csv(tmp_path / "labels.csv")[:-1]


def run(prelude, *arguments, **options):
    code = f"import sys; {prelude}; from scene_categorizer.cli.main import main; main()"
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, **options
    )


def test_the_core_commands_need_no_extra_and_the_others_name_theirs(classes, tmp_path):
    absent = ["torch", "rclpy", "onnx", "sklearn", "optuna", "osmium", "distributed", "cv_bridge"]
    prelude, picture = f"sys.modules.update(dict.fromkeys({absent}))", classes / "Urban/0.png"
    for command in (
        ["classify", picture],
        ["replay", picture.parent, "--out", "r"],
        ["search", picture],
        ["explain", picture],
    ):
        assert run(prelude, *command, cwd=tmp_path).returncode == 0
    for command, extra in (("train", "train"), ("tune", "tune"), ("map", "map")):
        assert (
            f'pip install ".[{extra}]"'
            in run(prelude, command, picture, "--out", "x", cwd=tmp_path).stderr
        )


@pytest.mark.parametrize("option", ["--model", "--map", "--params", "--labels"])
def test_an_oversized_file_is_refused_under_a_cap_on_memory_and_time(classes, tmp_path, option):
    with (tmp_path / "huge").open("wb") as sparse:
        sparse.truncate(2 * 10**10)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    refused = run(
        "pass",
        "replay",
        classes / "Urban",
        "--out",
        "r",
        option,
        "huge",
        cwd=tmp_path,
        preexec_fn=cap,
    )
    assert "over the limit" in refused.stderr
