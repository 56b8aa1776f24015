import math
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import Condition, Fix, MessageTime, Observation
from scene_categorizer.fusion.filter import SceneFilter
from scene_categorizer.fusion.gnss import MapAnswer

NAMES = ("urban", "suburban", "rural", "motorway", "tunnel", "car_park")
METRE = 1 / 111_195


def view(category, sure=0.9, landmark="none", repeated=False, names=NAMES, rival=None):
    rest = [name == rival if rival else name != category for name in names]
    shares = [
        sure if name == category else (1 - sure) * r / sum(rest)
        for name, r in zip(names, rest, strict=True)
    ]
    unknown = category == "unknown"
    return Observation(
        category,
        sure,
        names,
        shares,
        landmark,
        0.9,
        unknown,
        0.95 if unknown else 0.01,
        bool(category),
        np.zeros(0),
        "m",
        repeated,
    )


BLACK = view("")


def moving(speed):
    return lambda t: Fix(49 + speed * t * METRE, 8.4)


def jittering(t):
    east, north = np.random.default_rng(int(t * 100)).normal(0, 4 * METRE, 2)
    return Fix(49 + north, 8.4 + 1.5 * east)


class Everywhere:
    """A map that is its own tracker, and gives one answer wherever there is a fix."""

    def __init__(self, *answer):
        self.tracker = lambda: self
        self.add_fix = self.add_speed = lambda *_: None
        self.answer = lambda _, has_fix: MapAnswer(*answer) if has_fix else MapAnswer()


def run(camera, seconds, gps=None, rate=10, zone=None, speed=None, stamp=lambda t: 100 + t):
    """The scene after each frame, by time."""
    scene_filter, scenes = SceneFilter(Fusion(), zone and Everywhere(zone)), {}
    for index in range(round(seconds * rate)):
        t = round(index / rate, 6)
        if gps:
            scene_filter.add_fix(MessageTime(1e9 + t, t), gps(t))
        if speed is not None:
            scene_filter.add_speed(MessageTime(0, t), speed)
        scene_filter.add_observation("front", MessageTime(stamp(t), t), camera(t))
        scenes[t] = scene_filter.scene(t)
    return scenes


def first(scenes, category, after=0):
    return (
        next(
            (t for t, scene in scenes.items() if t >= after and scene.category == category),
            math.inf,
        )
        - after
    )


def categories(scenes, after=0):
    return {scene.category for t, scene in scenes.items() if t >= after}


MOTIONS = {
    "no gps": {},
    "driving": {"gps": moving(14)},
    "fast": {"gps": moving(33)},
    "crawling": {"gps": moving(1)},
    "parked": {"speed": 0.0},
    "frozen": {"gps": lambda t: moving(14)(min(t, 15))},
    "jitter": {"gps": jittering},
    "lost": {"gps": lambda t: moving(14)(t) if t < 15 else None},
}


@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize("rate", [5, 30])
@pytest.mark.parametrize(
    ("before", "after", "limit"),
    [
        ("urban", "rural", 3),
        ("rural", "urban", 3),
        ("suburban", "unknown", 3),
        ("motorway", "tunnel", 1),
        ("tunnel", "motorway", 3),
    ],
)
def test_a_real_change_shows_in_time_and_stands(motion, rate, before, after, limit):
    def camera(t):
        """All of its doubt goes to the other of the two, which is the slowest case."""
        shown, other = (before, after) if t < 20 else (after, before)
        return view(shown, rival=other if other in NAMES else "urban")

    scenes = run(camera, 30, rate=rate, **MOTIONS[motion])
    assert first(scenes, after, 20) <= limit
    assert categories(scenes, 20 + limit) == {after}
    # A town at 120 km/h stays in doubt, and so does leaving a tunnel with no fix.
    doubted = (motion, after) == ("fast", "urban") or (motion, before) == ("lost", "tunnel")
    assert doubted or scenes[29].valid == (after != "unknown")


def test_passing_mistakes_cause_at_most_one_false_switch_in_two_minutes():
    random = np.random.default_rng(1)
    wrong = {
        half: str(random.choice(NAMES[1:4])) for half in range(2, 480) if random.random() < 0.15
    }
    scenes = run(lambda t: view(wrong.get(int(2 * t), "urban"), 0.75), 240, moving(12))
    shown = [category for category, _ in groupby(scene.category for scene in scenes.values())]
    assert len(shown) - shown.count("urban") <= 2
    assert np.mean([scene.category != "urban" for scene in scenes.values()]) < 0.02


def test_one_frame_of_a_tunnel_does_not_show():
    assert categories(run(lambda t: view("tunnel" if t == 5 else "motorway", 0.97), 10)) == {
        "motorway"
    }


def test_black_frames_keep_the_category_then_go_stale_and_it_returns_at_once():
    scenes = run(lambda t: BLACK if 5 <= t < 7 else view("rural"), 8)
    kept, stale = scenes[5.4], scenes[6.0]
    assert (kept.category, kept.usable, kept.unknown, kept.stale) == ("rural", False, False, False)
    assert (stale.category, stale.confidence, stale.landmark, stale.stale, stale.valid) == (
        "",
        0,
        "none",
        True,
        False,
    )
    assert scenes[7.0].category == "rural"
    assert scenes[7.0].since == 100


@pytest.mark.parametrize(("rate", "fresh", "stale"), [(10, 0.75, 0.85), (1, 2.4, 2.6)])
def test_silence_goes_stale_by_time_or_by_frame_periods(rate, fresh, stale):
    scene_filter = SceneFilter(Fusion())
    assert scene_filter.scene(0).stale
    for index in range(5):
        scene_filter.add_observation(
            "", MessageTime(100 + index / rate, index / rate), view("urban")
        )
    assert [scene_filter.scene(4 / rate + wait).stale for wait in (fresh, stale)] == [False, True]


def test_after_a_long_gap_the_old_belief_is_gone():
    assert (
        run(lambda t: view("urban") if t < 5 else BLACK if t < 65 else view("rural"), 66)[
            65
        ].category
        == "rural"
    )


def test_one_repeated_picture_is_frozen_only_while_moving():
    def camera(t):
        return view("urban", repeated=t > 3)

    assert run(camera, 8, moving(10))[7.9].stale
    for still in ("parked", "jitter", "no gps"):
        assert all(scene.usable for scene in run(camera, 30, **MOTIONS[still]).values())


@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize("rival", ["suburban", "rural", "car_park"])
@pytest.mark.parametrize("sure", [0.6, 0.8, 0.97])
def test_a_steady_camera_gives_its_own_category_and_confidence(motion, rival, sure):
    scene = run(lambda _: view("urban", sure, rival=rival), 60, rate=2, **MOTIONS[motion])[59]
    assert scene.category == "urban"
    assert scene.uncertain == (scene.confidence < Fusion().min_confidence) != scene.valid
    if motion in ("no gps", "parked", "crawling", "jitter"):  # The others give hints.
        assert scene.confidence == pytest.approx(sure)


def test_a_doubtful_view_at_a_red_light_does_not_overturn_the_way_there_at_once():
    def camera(t):
        return view("urban") if t < 10 else view("suburban", 0.6, rival="urban")

    scenes = run(camera, 60, speed=0.0)
    assert categories(scenes) == {"urban"}
    assert scenes[59].uncertain


def test_a_moderate_unknown_score_does_not_win_against_categories_that_split_their_share():
    def camera(t):
        return replace(view(("motorway", "rural")[round(10 * t) % 3 == 0], 0.5), unknown_score=0.45)

    assert categories(run(camera, 20), 3) == {"motorway"}


def test_a_tunnel_is_valid_as_soon_as_the_frames_inside_it_say_so():
    scenes = run(lambda t: view("motorway" if t < 10 else "tunnel", 0.97), 12)
    assert (scenes[11].category, scenes[11].valid) == ("tunnel", True)


def test_asking_about_the_past_or_the_future_changes_nothing():
    scene_filter = SceneFilter(Fusion())
    for t in range(50):
        scene_filter.add_observation("", MessageTime(0, t / 10), view("urban"))
    before = scene_filter.scene(5)
    assert [scene_filter.scene(t).stale for t in (1, 500)] == [True, True]
    scene_filter.situation(0)
    assert scene_filter.scene(5) == before
    assert before.valid


def told(category, light, weather="clear", surface="paved"):
    values = {"light": light, "weather": weather, "surface": surface}
    return replace(view(category), conditions={n: Condition(v, 0.9) for n, v in values.items()})


def values(scene):
    return [value for value, _ in scene.conditions.values()]


def test_conditions_are_smoothed():
    def camera(t):
        return told("urban", "day", "rain" if t >= 10 or round(10 * t) % 4 == 3 else "clear")

    scenes = run(camera, 25)
    assert {scene.conditions["weather"].value for t, scene in scenes.items() if t < 10} == {"clear"}
    assert values(scenes[13]) == ["day", "rain", "paved"]
    assert scenes[24].conditions["weather"].confidence == pytest.approx(0.9, abs=0.01)


def test_light_and_weather_are_held_in_a_tunnel_and_empty_until_first_seen():
    def camera(t):
        inside = t < 5 or 10 <= t < 30
        return (
            told("tunnel", "night", surface="unpaved") if inside else told("rural", "day", "snow")
        )

    scenes = run(lambda t: camera(t) if t < 30 else BLACK, 32)
    assert values(scenes[4]) == ["", "", "unpaved"]
    assert values(scenes[29]) == ["day", "snow", "unpaved"]
    assert values(scenes[31.9]) == ["", "", ""]


def ahead(frames, **settings):
    """The landmark after each camera, by name, has shown its own for three seconds."""
    scene_filter = SceneFilter(Fusion(**settings))
    for t in range(30):
        for name, observation in frames.items():
            scene_filter.add_observation(name, MessageTime(0, t / 10), observation)
    return scene_filter.scene(3).landmark


def test_only_the_first_camera_gives_landmarks_unless_others_are_named():
    front, rear = view("urban"), view("urban", landmark="junction")
    second = replace(rear, camera_number=2)
    assert ahead({"/front": front, "/rear": rear}) == "none"
    assert ahead({"/rear": second, "/front": front}) == ahead({"/rear": second}) == "none"
    assert ahead({"/front": front, "/rear": second}, landmark_cameras="/front, rear") == "junction"


def test_landmarks_follow_the_first_camera_to_another_topic():
    scene_filter = SceneFilter(Fusion())
    for t in range(40):
        observation = view("urban", landmark="none" if t < 10 else "bridge")
        scene_filter.add_observation(
            "/old" if t < 10 else "/new", MessageTime(0, t / 10), observation
        )
    assert scene_filter.scene(4).landmark == "bridge"


def on_a_road(observation, **known):
    scene_filter = SceneFilter(Fusion())
    situation = scene_filter.situation(0)._replace(**known)
    scene_filter.situation = lambda _: situation
    for t in range(200):
        scene_filter.add_observation("", MessageTime(0, t / 10), observation)
    return scene_filter.scene(20)


@pytest.mark.parametrize(
    ("sure", "zone", "well_matched", "category", "valid", "conflict"),
    [
        (0.97, "suburban", True, "urban", False, True),
        (0.97, "suburban", False, "urban", True, False),
        (0.55, "suburban", True, "suburban", False, False),
        (0.65, "urban", True, "urban", True, False),
    ],
)
def test_camera_and_map_together(sure, zone, well_matched, category, valid, conflict):
    scene = on_a_road(view("urban", sure, rival="suburban"), zone=zone, well_matched=well_matched)
    assert (scene.category, scene.valid, scene.map_conflict) == (category, valid, conflict)
    assert scene.uncertain != valid
    assert scene.confidence <= 0.5 or not conflict


@pytest.mark.parametrize(
    ("probabilities", "mapped", "shown"),
    [
        ([0.3, 0.0, 0.7], (), "none"),
        ([0.3, 0.0, 0.7], ("junction",), "junction"),
        ([0.05, 0.0, 0.95], ("junction",), "none"),
        ([0.4, 0.55, 0.05], ("junction",), "bridge"),
    ],
)
def test_the_map_makes_a_landmark_likelier_and_suppresses_none(probabilities, mapped, shown):
    names = ("junction", "bridge", "none")
    observation = view("urban", landmark=names[np.argmax(probabilities)])
    observation.landmark_names, observation.landmark_probabilities = names, probabilities
    assert on_a_road(observation, mapped_landmarks=frozenset(mapped)).landmark == shown


def test_the_map_raises_the_confidence_in_a_landmark_that_it_has():
    scene = on_a_road(view("urban", landmark="bridge"), mapped_landmarks=frozenset(["bridge"]))
    assert 0.95 < scene.landmark_confidence < 1


def test_speed_settles_a_doubtful_camera_and_a_jam_does_not_count_against_a_motorway():
    def camera(t):
        return (
            view("motorway", 0.6, rival="suburban")
            if int(2 * t) % 2
            else view("suburban", 0.65, rival="motorway")
        )

    assert run(camera, 30, moving(30))[29].category == "motorway"
    assert run(camera, 30, moving(10))[29].category == "suburban"
    assert categories(run(lambda _: view("motorway", 0.55, rival="urban"), 60, moving(1))) == {
        "motorway"
    }


def test_losing_the_fix_speeds_up_a_doubtful_tunnel():
    def camera(t):
        return view("motorway") if t < 20 else view("tunnel", 0.6, rival="motorway")

    lost, kept = (first(run(camera, 60, **MOTIONS[name]), "tunnel") for name in ("lost", "driving"))
    assert lost < kept


@pytest.mark.parametrize("zone", ["urban", "rural"])
@pytest.mark.parametrize("period", [0.1, 1.0])
def test_a_zone_settles_alternating_pictures(zone, period):
    scenes = run(
        lambda t: view(("urban", "rural")[round(t * 10) // round(period * 10) % 2], 0.97),
        30,
        moving(12),
        zone=zone,
    )
    assert categories(scenes, 5) == {zone}
    assert scenes[29].map_category == zone


@pytest.mark.parametrize(
    ("zone", "observation"), [("urban", "rural"), ("rural", "urban"), ("car_park", "motorway")]
)
def test_a_sure_camera_overrules_a_wrong_zone(zone, observation):
    assert (
        first(
            run(lambda t: view(zone if t < 20 else observation), 40, moving(5), zone=zone),
            observation,
            20,
        )
        <= 8
    )


def test_landmarks_are_debounced():
    def camera(t):
        return view("urban", landmark="junction" if t == 1 or (3 <= t < 5 and t != 4) else "none")

    shown = [t for t, scene in run(camera, 8).items() if scene.landmark == "junction"]
    assert (shown[0], shown[-1], len(shown)) == (3.2, 5.3, 22)


def test_two_cameras_share_one_budget_though_their_clocks_differ():
    def camera(t):
        return view("urban" if t < 10 else "rural")

    scene_filter, scenes = SceneFilter(Fusion()), {}
    for t in (np.arange(150) / 10).tolist():
        scene_filter.add_observation("front", MessageTime(1000 + t, t), camera(t))
        scene_filter.add_observation("rear", MessageTime(5 + t, t + 0.01), camera(t))
        scenes[t] = scene_filter.scene(t + 0.01)
    assert first(scenes, "rural") == pytest.approx(first(run(camera, 15), "rural"), abs=0.11)


def test_a_camera_with_other_classes_is_left_out_until_it_is_alone():
    scene_filter, other = SceneFilter(Fusion()), view("pit", names=("pit", "yard"))
    scene_filter.add_observation("a", MessageTime(1, 0), view("urban"))
    scene_filter.add_observation("b", MessageTime(1, 0.1), other)
    assert (scene_filter.scene(0.1).category, scene_filter.ignored_camera) == ("urban", "b")
    scene_filter.add_observation("b", MessageTime(3, 2), other)
    assert scene_filter.scene(2).class_names == ("pit", "yard", "unknown")


def test_a_looping_bag_starts_afresh():
    scenes = run(lambda t: view("urban" if t < 10 else "rural"), 12, stamp=lambda t: 100 + t % 10)
    assert scenes[10.1].category == "rural"


@pytest.mark.parametrize("off", [-1e6, -20, -1, 1, 20, 1e6])
def test_one_stamp_that_is_far_off_changes_nothing(off):
    def camera(t):
        return view("rural" if 10 <= t < 10.3 else "urban", landmark="junction")

    plain = run(camera, 12, moving(10), stamp=lambda t: 1e9 + t)
    slipped = run(camera, 12, moving(10), stamp=lambda t: 1e9 + t + off * (t == 10))
    for t, scene in plain.items():
        assert (slipped[t].category, slipped[t].landmark) == (scene.category, scene.landmark)
        assert slipped[t].confidence == pytest.approx(scene.confidence, abs=1e-4)


@pytest.mark.parametrize(
    "stamp", [lambda t: 0, lambda t: 7, lambda t: 653 + t], ids=["zero", "stuck", "other clock"]
)
def test_bad_stamps_change_nothing(stamp):
    def camera(t):
        return view("urban" if t < 10 else "rural")

    scenes = run(camera, 15, moving(10), stamp=stamp)
    assert first(scenes, "rural") == first(run(camera, 15, moving(10)), "rural")
    assert scenes[14].speed == pytest.approx(10)


anything = st.floats() | st.floats(0, 1)
fixes = st.none() | st.builds(
    Fix, st.floats(-90, 90), st.floats(-180, 180), st.none() | st.floats(0, 1e6)
)


@given(
    st.lists(
        st.tuples(
            st.floats(0, 2e9),
            st.floats(0, 50),
            st.lists(anything, min_size=6, max_size=6),
            anything,
            fixes,
            anything,
            st.sampled_from("ab"),
        ),
        max_size=20,
    )
)
def test_probabilities_stay_finite_and_sum_to_one(events):
    scene_filter = SceneFilter(Fusion(), Everywhere("rural"))
    for stamp, arrival, shares, score, fix, speed, camera in events:
        when, observation = MessageTime(stamp, arrival), view("urban")
        observation.probabilities, observation.unknown_score = shares, score
        scene_filter.add_fix(when, fix)
        scene_filter.add_speed(when, speed)
        scene_filter.add_observation(camera, when, observation)
        assert sum(scene_filter.scene(arrival).probabilities) == pytest.approx(1)
        assert min(scene_filter.scene(arrival).probabilities) >= 0


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from(NAMES), st.floats(0.85, 1)), min_size=2, max_size=4),
    st.floats(0, 18),
)
def test_five_and_thirty_hertz_give_the_same_answer(stretches, speed):
    slow, fast = (
        run(lambda t: view(*stretches[int(t // 5)]), 5 * len(stretches), rate=rate, speed=speed)
        for rate in (5, 30)
    )
    assert sum(slow[t].category != fast[t].category for t in slow) <= 2 * len(stretches)
    assert all(slow[t].category == fast[t].category for t in slow if t % 5 >= 4)


@settings(max_examples=60)
@given(
    st.permutations(NAMES),
    st.floats(0.3, 1),
    st.lists(st.none() | st.floats(0, 70), min_size=6, max_size=6),
)
def test_gps_alone_never_switches_the_category(order, sure, speeds):
    def gps(t):
        speed = speeds[int(t // 10)]
        return None if speed is None else moving(speed)(t)

    assert (
        len(categories(run(lambda _: view(order[0], sure, rival=order[1]), 60, gps, rate=2))) == 1
    )
