import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from scene_categorizer.base.types import Fix
from scene_categorizer.perception.frame import Frame
from scene_categorizer.replay.job import Job
from support import bags
from support.bags import country, jpeg, town
from support.cameras import encode, packets
from support.needs import ROOT

pytestmark = pytest.mark.loopback
CATEGORIZER, FUSION = "categorizer_node", "fusion_node"


def play(rig, live, path):
    """Send each frame once the one before is answered, with its fix just before it."""
    recording = Job(path).open()
    pictures = list(recording.pictures())
    camera, gps = (
        rig.publisher(live.CompressedImage, bags.CAMERA),
        rig.publisher(live.NavSatFix, bags.GPS),
    )
    rig.until(lambda: rig.node.count_subscribers("/scene/observation") == 2)
    rig.spin(1)
    before = pictures[0].when.stamp
    for (when, frame), (_, fix) in zip(pictures, recording.fixes, strict=True):
        if when.stamp - before > 0.5:  # A gap in the stamps alone would look like a slip.
            rig.spin(when.stamp - before)
        before = when.stamp
        gps.publish(live.fix_message(fix, when.stamp))
        rig.spin(0.01)
        camera.publish(live.picture_message(frame, when.stamp))
        rig.until(
            lambda stamp=when.stamp: (
                rig.observations
                and abs(live.seconds(rig.observations[-1].header.stamp) - stamp) < 1e-3
            )
        )
        rig.spin(0.01)


def test_the_city_drive_live_then_stale_then_clean_exits(rig, live, data, replayed):
    nodes = rig.start_both(image_topic=bags.CAMERA)
    assert (rig.states[0].stale, rig.states[0].valid, rig.states[0].category_id) == (
        True,
        False,
        -1,
    )
    play(rig, live, data / "drives/kitti_city")
    state, rows = rig.shows("urban"), replayed(data / "drives/kitti_city")
    assert state.valid
    assert state.speed == pytest.approx(float(rows[-1]["speed_mps"]), abs=0.01)
    assert [observation.category for observation in rig.observations] == [
        row["raw_category"] for row in rows
    ]
    assert (rig.observations[0].header.frame_id, rig.observations[0].camera) == (
        "lens",
        bags.CAMERA,
    )
    assert len(rig.observations[0].descriptor) == 128
    rig.states.clear()
    stale = rig.shows("")
    assert (stale.valid, stale.confidence, stale.landmark) == (False, 0, "none")
    assert live.seconds(stale.last_observation) == pytest.approx(float(rows[-1]["stamp_s"]))
    for node in nodes:
        rig.interrupt(node)


def test_the_nodes_and_replay_give_the_same_answers(rig, live, replayed, tmp_path):
    path = bags.write_bag(tmp_path / "trip", bags.drive(25) + bags.drive(70, country)[50:])
    rig.start_both(image_topic=bags.CAMERA)
    assert rig.set(FUSION, max_latency_s=0).successful  # A busy machine plays it slowly.
    play(rig, live, path)
    rows = {round(float(row["stamp_s"]), 3): row for row in replayed(path)}
    assert [observation.confidence for observation in rig.observations] == pytest.approx(
        [float(row["raw_confidence"]) for row in rows.values()], abs=1e-4
    )
    fresh = [state for state in rig.states if not state.stale]
    assert {state.category for state in fresh} == {"urban", "rural"}
    for state in fresh:
        row = rows[round(live.seconds(state.last_observation), 3)]
        assert (state.category, state.landmark) == (row["category"], row["landmark"])
        assert state.confidence == pytest.approx(float(row["confidence"]), abs=0.02)
        assert {c.name: c.value for c in state.conditions} == {
            name: row[name] for name in ("light", "weather", "surface")
        }


def test_the_camera_may_stop_and_return_with_another_qos_type_size_and_encoding(rig, live):
    rig.start_both()
    for kind, reliable, encoding in (
        (live.Image, False, "rgb8"),
        (live.Image, True, "nv12"),
        (live.Image, False, "bayer_rggb16"),
    ):
        publisher = rig.publisher(kind, reliable=reliable)
        assert rig.shows(
            "urban", rig.camera(publisher, encoding=encoding, size=slice(0, 300 + 60 * reliable))
        ).valid
        rig.node.destroy_publisher(publisher)
        rig.shows("")
    rig.reports(CATEGORIZER, "Nobody publishes /camera/image_raw")
    publisher = rig.publisher(live.CompressedImage)
    rig.shows("urban", lambda: publisher.publish(live.picture_message(jpeg(town()), stamp=0)))
    assert rig.processes[0].said().count("no stamp") == 1


def test_five_megapixels_arrive(rig, live):
    rig.start_both()
    publisher, frame = rig.publisher(), encode(np.resize(town(), (1944, 2592, 3)), "rgb8")
    rig.until(
        lambda: len(rig.observations) >= 5, lambda: publisher.publish(live.picture_message(frame))
    )
    assert float(rig.reports(CATEGORIZER, "OK")["judged"]) >= 5


def test_corrupt_frames_are_counted_and_video_is_decoded(rig, live):
    rig.start_both()
    publisher = rig.publisher()
    for _ in range(3):
        publisher.publish(live.picture_message(replace(encode(town(), "rgb8"), data=b"short")))
        rig.spin(0.6)
    assert rig.reports(CATEGORIZER, "needs 691200 bytes but has 5")["skipped"] == "3"
    assert rig.states[-1].stale
    stream = iter(packets([town(index) for index in range(10)])[1:] * 50)
    assert rig.shows(
        "urban", lambda: publisher.publish(live.picture_message(Frame(next(stream), "h264")))
    ).valid


@pytest.mark.parametrize(
    ("order", "words"),
    [("raise RuntimeError('lost the GPU')", "lost the GPU"), ("time.sleep(600)", "hung")],
)
def test_failing_or_hanging_inference_goes_stale_says_why_and_recovers(rig, tmp_path, order, words):
    orders = tmp_path / "orders"
    orders.write_text("")
    node, _ = rig.start_both(orders=orders)
    send = rig.camera(rig.publisher())
    rig.shows("urban", send)
    orders.write_text(order)
    rig.reports(CATEGORIZER, words, send)
    rig.shows("", send)
    orders.write_text("")
    rig.shows("urban", send)
    rig.interrupt(node)


HUNG_GPU = """
from scene_categorizer.ros import categorizer_node
categorizer_node._REOPEN_LIMIT_S = {limit}
CpuEngine.__init__ = lambda *_: time.sleep(600)
time.sleep(600)
"""


@pytest.mark.parametrize("ending", ["signal", "watchdog"])
def test_a_gpu_that_hangs_the_reopening_too_leaves_the_node_able_to_speak_and_end(
    rig, tmp_path, ending
):
    (tmp_path / "orders").write_text(HUNG_GPU.format(limit=600 if ending == "signal" else 3))
    node, _ = rig.start_both(orders=tmp_path / "orders")
    send = rig.camera(rig.publisher())
    for _ in range(3):
        rig.reports(CATEGORIZER, "being reopened", send)
    if ending == "signal":
        rig.interrupt(node)
    else:
        assert node.wait(40) == 1
        assert "Reopening the engine hangs" in node.said()


def test_late_and_covered_cameras_are_named_in_diagnostics(rig, live):
    rig.start_both()
    rig.start(CATEGORIZER, "-r", "__node:=categorizer_node_2", image_topic="/rear")
    front, rear = rig.publisher(), rig.publisher(topic="/rear")

    def send(delay):
        front.publish(live.picture_message(encode(town(), "rgb8"), time.time() - delay))
        rear.publish(live.picture_message(encode(town() * 0, "rgb8")))

    assert float(rig.reports(FUSION, "max_latency_s: 0", lambda: send(5))["latency_s"]) >= 5
    assert not any(state.valid for state in rig.states)
    assert rig.shows("urban", lambda: send(0)).valid
    rig.reports(FUSION, "/rear is black, blinded or covered", lambda: send(0))
    assert rig.set(FUSION, max_latency_s=0).successful
    rig.shows("")
    assert rig.shows("urban", lambda: send(5)).valid


def test_a_topic_that_is_taken_is_refused_and_the_node_lives_on(rig):
    rig.start_both()
    for node, values, words in (
        (FUSION, {"speed_topic": "gps/fix"}, "are both /gps/fix"),
        (FUSION, {"gps_topic": "scene/observation"}, "used by the nodes"),
        (FUSION, {"speed_topic": "/diagnostics"}, "used by the nodes"),
        (CATEGORIZER, {"image_topic": "scene/observation"}, "used by the nodes"),
        (CATEGORIZER, {"image_topic": "scene/debug_image"}, "used by the nodes"),
    ):
        assert words in rig.set(node, **values).reason
    assert rig.set(FUSION, gps_topic="/odom", speed_topic="/gps/fix").successful
    assert rig.shows("urban", rig.camera(rig.publisher())).valid


def test_a_driver_and_both_nodes_fit_into_a_containers_shared_memory(rig):
    """A second interpreter plays the driver, because it needs a mount namespace of its own."""
    script = """
import contextlib, pathlib, numpy
from support import live
from support.bags import town
from support.cameras import encode
with contextlib.closing(live.Rig(pathlib.Path.cwd())) as rig:
    rig.start_both()
    camera = rig.publisher(reliable=False)
    frame = encode(numpy.resize(town(), (1080, 1920, 3)), "rgb8")
    send = lambda: camera.publish(live.picture_message(frame))
    rig.until(lambda: len(rig.observations) >= 10, send)
    sizes = [path.stat().st_size for path in pathlib.Path("/dev/shm").iterdir()]
    assert sum(size > 2 * len(frame.data) for size in sizes) == 3, sizes
    rig.reports("categorizer_node", "--shm-size")
"""
    container = [
        "unshare",
        "-m",
        "sh",
        "-c",
        'mount -t tmpfs -o size=64m shm /dev/shm && "$@"',
        "sh",
    ]
    path = os.pathsep.join([str(ROOT / "test"), os.environ["PYTHONPATH"]])
    driver = rig.spawn(
        [*container, sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": path}
    )
    assert driver.wait(120) == 0, driver.said()


def test_under_overload_only_the_newest_frame_is_judged(rig, live, tmp_path):
    """The engine waits for a file, so no timing is involved."""
    (tmp_path / "orders").write_text("while not pathlib.Path('go').exists(): time.sleep(0.01)")
    rig.start_both(orders=tmp_path / "orders", inference_timeout_s=60)
    publisher = rig.publisher(live.CompressedImage)
    rig.spin(1)
    for stamp in range(1, 21):
        publisher.publish(live.picture_message(jpeg(town()), stamp))
        rig.spin(0.05)
    rig.spin(1)
    (tmp_path / "go").touch()
    rig.until(lambda: rig.observations and rig.observations[-1].header.stamp.sec == 20)
    assert len(rig.observations) == 2


def test_either_node_may_be_killed_and_started_again(rig, live):
    categorizer, fusion = rig.start_both()
    send = rig.camera(rig.publisher())
    rig.shows("urban", send)
    categorizer.kill()
    rig.shows("", send)
    rig.start(CATEGORIZER)
    rig.shows("urban", send)
    os.kill(fusion.pid, signal.SIGKILL)
    rig.spin(1.5)
    late = []
    rig.node.create_subscription(live.msg.Scene, "/scene/state", late.append, live.LATCHED)
    rig.spin(1)
    assert not late
    rig.start(FUSION)
    assert rig.shows("urban", send).valid


def test_the_lifecycle_and_the_last_stale_word(rig, live):
    rig.start(CATEGORIZER)
    fusion, send = rig.start(FUSION, autostart=False), rig.camera(rig.publisher())
    rig.reports(FUSION, "Not active", send)
    assert not rig.transition(FUSION, "activate")
    assert not rig.call(live.ChangeState, f"/{FUSION}/change_state", transition={"id": 3}).success
    assert rig.transition(FUSION, "configure")
    assert not rig.states
    for ending in (lambda: rig.transition(FUSION, "deactivate"), lambda: rig.interrupt(fusion)):
        assert rig.transition(FUSION, "activate")
        rig.shows("urban", send)
        assert not rig.states[-1].stale
        ending()
        rig.spin(0.3)
        assert rig.states[-1].stale


def test_parameters_change_at_run_time_and_a_refused_change_alters_nothing(rig, live):
    rig.start_both(max_rate_hz=50)
    send = rig.camera(
        rig.publisher(), scene=lambda index: np.ascontiguousarray(np.rot90(town(index)))
    )
    for wrong, words in (
        ({"model": "/absent.onnx"}, "no model at"),
        ({"max_rate_hz": "fast"}, "max_rate_hz"),
        ({"image_topic": "a b"}, "topic"),
    ):
        result = rig.set(CATEGORIZER, rotation=180, **wrong)
        assert not result.successful
        assert words in result.reason
    assert rig.get(CATEGORIZER, "rotation") == 0
    assert not rig.set(FUSION, map_file="/absent.json").successful
    assert rig.set(CATEGORIZER, rotation=90, threads=2).successful
    assert rig.set(FUSION, stale_after_s=5).successful
    debug = []
    rig.node.create_subscription(live.Image, "/scene/debug_image", debug.append, 1)
    rig.until(lambda: debug, send)
    drawn = np.frombuffer(debug[0].data, np.uint8).reshape(256, 448, 3)
    assert drawn[200:, 150:300].std() < 40 < drawn[30:150].std()
    rig.shows("urban", send)
    rig.spin(1.5)
    assert rig.states[-1].valid


@pytest.mark.parametrize(
    ("arguments", "text", "words"),
    [
        (["-p", "max_rate_hz:=fast"], "", "max_rate_hz can't be 'fast'"),
        (["-p", "model:=/absent.onnx"], "", "no model at /absent.onnx"),
        (["-p", "image_topic:=scene/observation"], "", "used by the nodes themselves"),
        (["-p", "colour:=red"], "", "no parameter"),
        (
            ["--params-file", "p.yaml"],
            "/**: {ros__parameters: {max_rtae_hz: 5.0}}",
            "did you mean 'max_rate_hz'",
        ),
        (
            ["--params-file", "p.yaml"],
            "other_node: {ros__parameters: {max_rate_hz: 5.0}}",
            "sets nothing",
        ),
        (
            ["-p", "params_file:=p.yaml"],
            "/**: {ros__parameters: {rotation: 45}}",
            "rotation can't be 45",
        ),
    ],
)
def test_a_mistake_at_start_is_one_sentence(rig, tmp_path, arguments, text, words):
    (tmp_path / "p.yaml").write_text(text)
    node = rig.start(CATEGORIZER, *arguments)
    assert node.wait(40) == 2
    assert words in node.said()
    assert "Traceback" not in node.said()


def test_the_shipped_file_is_taken_and_a_missing_import_names_the_interpreter(rig):
    for name in (CATEGORIZER, FUSION):
        rig.start(name, "--params-file", ROOT / "config/scene_categorizer.yaml")
    assert rig.shows("urban", rig.camera(rig.publisher())).valid
    code = "import sys; sys.modules['onnxruntime'] = None; "
    code += "from scene_categorizer.ros.main import main; main('categorizer_node')"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert said.startswith(f"{sys.executable} can't import onnxruntime")


def test_ages_follow_simulated_time(rig, live):
    from rosgraph_msgs.msg import Clock

    rig.start(CATEGORIZER, use_sim_time=True)
    rig.start(FUSION, use_sim_time=True)
    clock, camera, now = rig.publisher(Clock, "/clock"), rig.publisher(), [50.0]

    def tick(picture=True):
        now[0] += 0.1
        clock.publish(live.fill(Clock(), {"clock": live.header_fields(now[0])["stamp"]}))
        if picture:
            camera.publish(live.picture_message(encode(town(), "rgb8"), now[0]))

    rig.until(
        lambda: rig.states and rig.states[-1].valid and rig.states[-1].header.stamp.sec > 50, tick
    )
    rig.spin(1.5)
    assert live.seconds(rig.shows("urban").header.stamp) == pytest.approx(now[0])
    rig.shows("", lambda: tick(picture=False))
    now[0] = 10
    assert rig.shows("urban", tick).header.stamp.sec < 50


def test_odometry_and_a_map_reach_the_state(rig, live, tmp_path):
    from nav_msgs.msg import Odometry

    (tmp_path / "m.json").write_text(
        '{"type": "Feature", "properties": {"category": "urban"}, '
        '"geometry": {"type": "Point", "coordinates": [8.4, 49]}}'
    )
    rig.start(FUSION, speed_topic="/odom", map_file="m.json")
    odometry, gps = (
        rig.publisher(Odometry, "/odom", reliable=False),
        rig.publisher(live.NavSatFix, bags.GPS),
    )

    def send():
        odometry.publish(live.fill(Odometry(), {"twist": {"twist": {"linear": {"x": 7.0}}}}))
        gps.publish(live.fix_message(Fix(49.0, 8.4), 1530018381))

    rig.until(
        lambda: rig.states and rig.states[-1].speed == 7 and rig.states[-1].map_category, send
    )
    assert (rig.states[-1].map_category, rig.states[-1].stale) == ("urban", True)


def test_the_manuals_subscriber_prints_the_category(rig):
    example = (ROOT / "docs/topics.md").read_text().partition("```python\n")[2].partition("```")[0]
    rig.start_both()
    subscriber = rig.spawn([sys.executable, "-u", "-c", example])
    rig.until(lambda: "urban" in subscriber.said(), rig.camera(rig.publisher()))
    assert "Traceback" not in subscriber.said()
