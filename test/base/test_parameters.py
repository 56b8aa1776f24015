import pytest

from scene_categorizer import SceneError
from scene_categorizer.base.parameter_file import read_parameters, read_values
from scene_categorizer.base.parameter_text import as_markdown, as_yaml, tuned_yaml
from scene_categorizer.base.parameters import Parameters
from support.needs import ROOT


@pytest.fixture
def file(tmp_path):
    def write(text, section="/**"):
        path = tmp_path / "parameters.yaml"
        path.write_bytes(
            (f"{section}:\n  ros__parameters:\n    {text}\n" if section else text).encode()
        )
        return path

    return write


def test_the_shipped_file_and_the_reference_follow_the_declaration():
    shipped = ROOT / "config/scene_categorizer.yaml"
    assert shipped.read_text() == as_yaml(Parameters()), "run `make generated`"
    assert (ROOT / "docs/parameters.md").read_text().endswith(as_markdown())
    assert read_parameters(shipped) == Parameters()


@pytest.mark.parametrize("typed", ["5", "5.0", "5e0"])
def test_any_spelling_of_a_number_is_taken(file, typed):
    assert read_parameters(file(f"max_rate_hz: {typed}")).max_rate_hz == 5


def test_a_file_from_a_windows_editor_reads_the_same(file):
    path = file(
        "\ufeff# mine\r\n\r\n/**:\r\n  ros__parameters:\r\n    rotation: 90\r\n", section=None
    )
    assert read_values(path) == {"rotation": 90}


@pytest.mark.parametrize(
    ("text", "section", "message"),
    [
        ("max_rtae_hz: 5.0", "/**", "did you mean 'max_rate_hz'"),
        ("Max_Rate_Hz: 5.0", "/**", "did you mean 'max_rate_hz'"),
        ("colour: red", "fusion_node", "'colour', which is no parameter"),
        ("max_rate_hz: 5.0", "other_node", "sets nothing for our nodes"),
        ("max_rate_hz: 5.0", "categoriser_node", "did you mean 'categorizer_node'"),
        ("max_rate_hz: 5.0", "fusion_node", "other node's section"),
        ("max_rate_hz: fast", "/**", "max_rate_hz can't be 'fast'"),
        ("max_rate_hz: true", "/**", "max_rate_hz can't be True"),
        ("max_rate_hz: .nan", "/**", "max_rate_hz can't be nan"),
        ("a: " + "[" * 40 + "]" * 40, None, "over the limit"),
        ("max_rate_hz: -1", "/**", "greater than or equal to 0"),
        ("top_speeds_mps: urban", "/**", "pairs such as"),
        ("{crop_top: 0.5, crop_bottom: 0.5}", "/**", "opposite crops"),
        ("{doubt: 0.1, doubt: 0.2}", "/**", "'doubt' is there twice"),
        ("max_rate_hz: 5", None, "outside a section"),
        ("/**:\n  ros_parameters:\n    threads: 2", None, "two underscores"),
        ("/**:\n\tros__parameters: {}", None, "line 2"),
        ("[" * 100_000, None, "over the limit|nesting depth"),
        ("a: &a [*a]", None, "over the limit"),
        (
            "".join(f"n{i}: &n{i} [{f'*n{i - 1},' * 9 if i else 1}]\n" for i in range(12)),
            None,
            "over the limit",
        ),
        ("#" * 2_000_000, None, "limit of 1 MB"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_mistakes_are_named(file, text, section, message):
    with pytest.raises(SceneError, match=message):
        read_values(file(text, section))


def test_other_nodes_keys_may_share_the_wildcard(file):
    path = file("{use_sim_time: true, depth_image_topic: /d, mode: 3, map_frame: map, threads: 2}")
    assert read_values(path) == {"threads": 2}


def test_each_node_takes_the_sections_that_match_its_name(file):
    sections = {
        "/**": 1,
        "categorizer_node": 2,
        "/rear/categorizer_node": 3,
        "categorizer_node_2": 4,
    }
    path = file(
        "".join(f"{name}: {{ros__parameters: {{threads: {n}}}}}\n" for name, n in sections.items()),
        None,
    )
    names = (
        "/fusion_node",
        "/front/categorizer_node",
        "/rear/categorizer_node",
        "/categorizer_node_2",
    )
    assert [read_values(path, name)["threads"] for name in names] == [1, 2, 3, 4]


def test_a_tuned_file_keeps_other_nodes_and_finds_its_map_from_elsewhere(file, tmp_path):
    start = file(
        "/**: {ros__parameters: {doubt: 0.1, map_file: a.json}}\n"
        "lidar: {ros__parameters: {rpm: 600}}",
        None,
    )
    wanted = read_parameters(start).model_copy(update={"doubt": 0.2, "switch_odds": 2.0})
    out = tmp_path / "elsewhere" / "tuned.yaml"
    out.parent.mkdir()
    out.write_text(tuned_yaml(wanted, start))
    assert read_parameters(out) == wanted
    assert wanted.map_file == str(tmp_path / "a.json")
    assert "rpm: 600" in out.read_text()


@pytest.mark.parametrize("order", [1, -1])
def test_the_second_cameras_section_wins_in_either_order(file, order):
    sections = [
        "categorizer_node_2: {ros__parameters: {rotation: 180}}",
        "categorizer_node: {ros__parameters: {rotation: 90, threads: 2}}",
    ]
    path = file("\n".join(sections[::order]), section=None)
    assert read_values(path, "/categorizer_node_2") == {"rotation": 180, "threads": 2}
    assert read_values(path, "/categorizer_node")["rotation"] == 90


def test_the_former_default_of_class_weights_is_read_as_empty_with_one_line(file, caplog):
    path = file('class_weights: "urban=0.5, rural=2.5, car_park=3"\n    doubt: 0.1')
    assert [read_parameters(path) for _ in range(2)] == [Parameters(doubt=0.1)] * 2
    assert ["former default" in record.message for record in caplog.records] == [True]
    assert "rural=2.5" not in tuned_yaml(read_parameters(path), path)
    assert read_parameters(file("class_weights: rural=2.5")).class_weights == "rural=2.5"


def test_a_shipped_models_name_is_no_path(file, tmp_path):
    assert read_parameters(file("model: accurate")).model == "accurate"
    assert read_parameters(file("model: ./accurate")).model == str(tmp_path / "accurate")
    assert read_parameters(None, model="fast").model == "fast"
