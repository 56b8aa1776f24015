import pytest
from hypothesis import given
from hypothesis import strategies as st

from scene_categorizer import SceneError
from scene_categorizer.base.columns import row_of
from scene_categorizer.base.parameter_file import read_parameters
from scene_categorizer.base.rules import Rule, vocabulary
from scene_categorizer.base.types import Condition, MessageTime, Scene, Step
from scene_categorizer.fusion.events import events_between

NAMES = vocabulary(
    ["motorway", "rural", "tunnel", "car_park"],
    ["junction", "none"],
    {"weather": ["clear", "snow"], "light": ["day", "night"]},
)


def scene(**changes):
    told = {"weather": Condition("clear", 0.9), "light": Condition("", 0.0)}
    usual = {"category": "rural", "confidence": 0.9, "stale": False, "speed": 25.0}
    return Scene(**usual | {"conditions": told} | changes)


def holds(text, **changes):
    row = row_of(Step(MessageTime(0, 0), None, scene(**changes), None), 0)
    return Rule.parse(text, "The rule").for_model(NAMES).holds(row)


@pytest.mark.parametrize(
    ("text", "changes", "value"),
    [
        ("category=motorway|rural, weather!=snow, speed>20", {}, True),
        (" Category == Car Park ,", {"category": "car_park"}, True),
        ("category=carpark", {"category": "car_park"}, True),
        ("category!=motorway|rural", {}, False),
        ("category!=unknown", {}, True),
        ("speed_mps>=25, speed<=25, valid=true, uncertain=0, landmark=none", {}, True),
        ("speed<25", {}, False),
        ("speed=0", {"speed": 0.0}, True),
        ("speed!=3", {"speed": None}, False),
        ("light!=night", {}, False),
        ("next_category=tunnel, next_distance_m<200", {}, False),
        ("category=rural", {"uncertain": True}, False),
        ("category!=tunnel", {"uncertain": True}, False),
        ("weather=clear", {"uncertain": True}, True),
        ("speed>20", {"stale": True}, False),
    ],
)
def test_a_rules_value(text, changes, value):
    assert holds(text, **changes) is value


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("category=tunel", "did you mean 'tunnel'"),
        ("wether!=snow", "did you mean 'weather'"),
        ("weather!=snwo", "did you mean 'snow'"),
        ("sped>20", "did you mean 'speed'"),
        ("category>3", "no number"),
        ("speed>fast", "give a number"),
        ("speed>1|2", "give one"),
        ("valid=maybe", "give 1 or 0"),
        ("category=unknown", "use unknown=1"),
        ("tunnel", "write terms such as"),
        ("category=rural|", "write terms such as"),
        ("category=rural and light=day", "write terms such as"),
        ("speed>1," * 1000, "over 2000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(SceneError, match=words):
        holds(text)


def test_before_the_model_is_known_only_a_near_miss_is_refused():
    Rule.parse("category=quarry, lens=dirty", "A").for_model(NAMES, complete=False)
    with pytest.raises(SceneError, match="did you mean 'tunnel'"):
        Rule.parse("category=tunel", "A").for_model(NAMES, complete=False)


@given(st.lists(st.sampled_from([*NAMES, "speed", "rural", "1", *"=!<>|, "])).map("".join))
def test_any_text_is_a_rule_or_a_sentence_and_no_rule_holds_while_stale(text):
    try:
        assert not holds(text, stale=True)
        assert holds(text) in (True, False)
    except SceneError as error:
        assert str(error).startswith("The rule ")


@pytest.mark.parametrize("written", ["rules.fast: speed>20", "rules: {fast: speed>20}"])
def test_a_parameter_file_has_rules_in_either_of_ross_forms(tmp_path, written):
    def read(text):
        (tmp_path / "p.yaml").write_text(f"fusion_node:\n  ros__parameters:\n    {text}")
        return read_parameters(tmp_path / "p.yaml")

    assert read(written).rules == {"fast": "speed>20"}
    with pytest.raises(SceneError, match="can't name a rule"):
        read(written.replace("fast", "too fast"))
    with pytest.raises(SceneError, match=r"rules\.fast can't be 20"):
        read(written.replace("speed>", ""))


def test_each_change_is_one_event():
    later = scene(category="tunnel", uncertain=True, confidence=0.5, speed=3.0)
    assert events_between(scene(), scene(confidence=0.95)) == []
    assert events_between(scene(), later) == [
        ("category", "rural", "tunnel", 0.5),
        ("valid", "true", "false", 0.5),
    ]
    assert ("weather", "clear", "", 0.0) in events_between(scene(), Scene())
