"""Labels and tracks as spreadsheets and editors save them."""

import numpy as np
import pytest

from scene_categorizer import SceneError
from scene_categorizer.base.types import Fix
from scene_categorizer.sources.alignment import aligned, refuse_other_units
from scene_categorizer.sources.dataset import read_dataset
from scene_categorizer.sources.labels import Length, Stretch, labels_at, read_labels
from scene_categorizer.sources.track import read_track

NAMES = ["urban", "car_park"]
SAVED = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "capitals": lambda text: text.upper().replace("_", " "),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n,,\n\n"),
    "title": lambda text: "Tuesday's drive, second lap\n\n" + text,
    "comment": lambda text: text + "# checked twice\n",
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows-1252": lambda text: ("Fahrt nach Köln\n" + text).encode("cp1252"),
    "spaces": lambda text: text.replace(",", " , "),
}


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "typed.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "typed.csv"

    return write


@pytest.mark.parametrize("saved", SAVED)
def test_every_way_of_saving_reads_the_same(file, saved):
    labels = file(SAVED[saved]("start_s,end_s,category\n0,1.5,urban\n2,1:05,car_park\n"))
    assert read_labels(labels, NAMES) == [
        Stretch(0, 1.5, "urban", ""),
        Stretch(2, 65, "car_park", ""),
    ]
    track = file(SAVED[saved]("time_s,lat,lon\n0,49.5,-8.25\n0.5,,\n"))
    assert read_track(track) == [(0, Fix(49.5, -8.25)), (0.5, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,what\n0,1,urban", "no header with the columns start_s, end_s, category"),
        ("start_s,end_s,category\n", "has no rows"),
        ("start_s,end_s,category\n0,1,urbam", "Line 2 .* did you mean 'urban'"),
        ("start_s,end_s,category\n0,soon,urban", "'soon' as end_s"),
        ("start_s,end_s,category\n#N/A,1,urban", "'#N/A' as start_s"),
        ('start_s,end_s,category\n0,"1,200",urban', "thousands"),
        ("start_s,end_s,category\n3,1,urban", "does not end after"),
        ("start_s,end_s,category\n0,1,5,urban", "more cells than the header"),
        ("start_s,end_s,category\n0,9,urban\n2,3,car_park", "Line 3 .* overlaps"),
        ("start_s,end_s,category,class\n0,9,urban,urban", "two columns"),
        (b"PK\x03\x04\0\0", "save it as UTF-8"),
        ('start_s,end_s,category,note\n0,1,urban,"wet\n2,3,urban,\n', "Line 2 .* quote"),
        ('start_s,end_s,category,note\n0,1,urban,"wet\n2,3,urban,"dry\n', "Line 2 .* quote"),
        ('start_s,end_s,category\n0,1,"urban\n2,3,urban"\n', "Line 2 .* quote"),
    ],
)
def test_wrong_labels_are_named(file, text, message):
    with pytest.raises(SceneError, match=message):
        read_labels(file(text), NAMES)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("name", ["é", "forêt", "straße", "año", "ÜÖÄ", "œuvre_€", "½°µ"])
def test_a_short_file_keeps_its_few_accents(file, encoding, name):
    labels = file(f"start,end,class\n0,1,{name}".encode(encoding))
    assert read_labels(labels)[0].category == name.lower()


def test_utf_8_symbols_are_not_taken_for_windows_1252(file):
    assert read_labels(file("start,end,class\n0,1,≥→"))[0].category == "≥→"


def test_a_quoted_remark_may_span_lines(file):
    labels = file('start_s,end_s,category,note\n0,1,urban,"wet\nand dark"\n2,3,urban,\n')
    assert [stretch.end for stretch in read_labels(labels)] == [1, 3]


def test_labels_far_past_the_end_are_refused_unless_the_recording_is_cut_off(file):
    header = "start_s,end_s,category\n0,5,urban\n"
    for length in (Length(92), Length(92, cut_off=True)):
        with pytest.raises(SceneError, match=r"Line 3 .* 01:32:00, .* saves 1:32 that way"):
            read_labels(file(f"{header}5,01:32:00,urban"), length=length)
    with pytest.raises(SceneError, match=r"Line 3 .* end at 92.0 s"):
        read_labels(file(f"{header}5,900,urban"), length=Length(92))
    assert read_labels(file(f"{header}5,900,urban"), length=Length(92, cut_off=True))[1].end == 900
    assert read_labels(file(f"{header}5,100,urban"), length=Length(92))[1].end == 100


def test_a_landmark_row_may_lie_inside_a_category_row(file):
    stretches = read_labels(file("start_s,end_s,category,landmark\n0,3,urban,\n1,1.5,,junction"))
    category, landmark = labels_at(stretches, np.arange(5.0))
    assert category.tolist() == ["urban"] * 4 + [""]
    assert landmark.tolist() == ["none", "junction", "none", "none", ""]


@pytest.mark.parametrize(
    "time",
    [
        "1714557600.5",
        "1714557600500",
        "1714557600500000000",
        "2024-05-01T10:00:00.5Z",
        "2024-05-01 12:00:00.500+02:00",
        "2024-05-01T12:00:00.5+0200",
    ],
)
def test_dates_in_any_unit(file, time):
    assert read_track(file(f"timestamp,latitude,longitude\n{time},1,2"))[0][0] == pytest.approx(
        1714557600.5, abs=1e-3
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("01/02/2024 10:00,1,2", "give seconds"),
        ("0,4900.1,824.2", "decimal degrees"),
        ("0,0,0", "no position"),
        ("0,1,2\n1,1,2\n2,1,2\n0,5,5", "one drive"),
    ],
)
def test_wrong_tracks_are_named(file, rows, message):
    with pytest.raises(SceneError, match=message):
        read_track(file(f"time,lat,lon\n{rows}"))


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (lambda t: 1000 * t, "as milliseconds"),
        (lambda t: 10**9 * t + 1, "as milliseconds"),
        (lambda t: 36_000 + t, "seconds of the day"),
        (lambda t: 45_413.4 + t / 86_400, "day numbers"),
        (lambda t: 0.4 + t / 86_400, "too close together"),
        (lambda t: "1.71456E+09", "rounded dates"),
    ],
)
def test_times_in_other_units_are_refused(file, time, message):
    path = file("time,lat,lon\n" + "".join(f"{time(t)},{49 + t / 1e4},8\n" for t in range(30)))
    with pytest.raises(SceneError, match=message):
        refuse_other_units(path, read_track(path), 30)


def test_a_track_is_aligned_by_date_only_where_the_dates_meet():
    track = [(2e8, None), (2e8 + 10, None)]
    assert [time for time, _ in aligned("t.gpx", track, 2e8 + 4, 2e8 + 30)[0]] == [-4, 6]
    assert [time for time, _ in aligned("t.gpx", track, 0, 30)[0]] == [0, 10]
    assert "starts at 1976-05-03 19:33:20 UTC and" in aligned("t.gpx", track, 3e8, 3e8 + 30)[1]


def test_a_data_set_from_windows(file, tmp_path):
    (tmp_path / "pit").mkdir()
    (tmp_path / "pit/1.jpg").touch()
    (example,) = read_dataset(file("File;Category;Split\npit\\1.jpg;Open Pit;Validation"))
    assert (example.path, example.category, example.split) == (
        tmp_path / "pit/1.jpg",
        "open_pit",
        "val",
    )
