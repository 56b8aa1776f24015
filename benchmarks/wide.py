"""Every command on a small and a large input."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import common, maps
from scene_categorizer import Categorizer
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.replay import store
from support import bags
from support.cameras import compress, write_video


def long_drive(path, pictures, frames):
    """10 Hz with GPS and labels."""
    jpegs = [bags.jpeg(picture) for picture in pictures]
    rows = bags.drive(frames, lambda _: pictures[0][:8, :8])
    rows[1::2] = [
        (*row[:3], jpegs[index // 600 * 20 % 380 + index % 20])
        for index, row in enumerate(rows[1::2])
    ]
    path.with_suffix(".labels.csv").write_text(f"start_s,end_s,category\n0,{frames / 10},urban\n")
    return bags.write_bag(path, rows)


def archive(folder, results, copies):
    """A replayed drive many times over, with its descriptors shifted among the frames."""
    observed, random = store.load(results / store.FILE_NAME), np.random.default_rng(0)
    for copy in range(copies):
        target = shutil.copytree(results, folder / str(copy))
        replace(observed, descriptors=np.roll(observed.descriptors, random.integers(9999), 0)).save(
            target / store.FILE_NAME, None
        )
    return folder


def commands(data, scratch):
    stills = common.examples(data, "train")
    pictures = common.load(
        sorted(stills[::23], key=lambda e: e.category), ResizeTransform(384, 216)
    )
    (scratch / "many").mkdir()
    for index in range(10_000):
        (scratch / f"many/{index}.webp").symlink_to(stills[index % len(stills)].path.absolute())
    for name, size in (("vga", (640, 480)), ("4k", (3840, 2160))):
        (scratch / f"{name}.jpg").write_bytes(compress(common.mosaics(data, 1, *size)[0]))
    video = write_video(
        scratch / "video.mp4",
        [np.roll(p, 4 * i, 1) for p in common.mosaics(data, 6) for i in range(50)],
        30,
    )
    minutes, hour = (
        long_drive(scratch / str(frames), pictures, frames) for frames in (3600, 36_000)
    )
    (scratch / "p.yaml").write_text("/**: {ros__parameters: {doubt: 0.05}}")
    yield "`--help`", ["--help"]
    yield "`classify`, one VGA picture", ["classify", scratch / "vga.jpg"]
    yield "`classify`, one 4K picture", ["classify", scratch / "4k.jpg"]
    yield "`classify`, 10,000 small pictures", ["classify", scratch / "many"]
    yield "`replay`, 300 frames of 1080p H.264", ["replay", video, "--out", scratch / "video"]
    yield (
        "`replay`, six minutes of small pictures at 10 Hz",
        ["replay", minutes, "--out", scratch / "minutes"],
    )
    yield "`replay`, an hour of them", ["replay", hour, "--out", scratch / "hour"]
    yield (
        "That hour again, with other fusion parameters",
        ["replay", hour, "--out", scratch / "hour", "--params", scratch / "p.yaml"],
    )
    yield (
        "`tune`, that hour's results, 60 trials",
        ["tune", scratch / "hour", "--out", scratch / "tuned.yaml"],
    )
    yield (
        "`search`, a million frames",
        ["search", scratch / "many/7.webp", archive(scratch / "archive", scratch / "hour", 28)],
    )
    for copy in range(100):
        shutil.copytree(scratch / "hour", scratch / f"fleet/{copy}", copy_function=os.link)
    yield (
        "`find`, 100 hours at 10 Hz",
        [
            "find",
            scratch / "fleet",
            "--where",
            "category=urban, speed>5",
            "--out",
            scratch / "hits",
        ],
    )
    yield "`explain`", ["explain", scratch / "vga.jpg", "--out", scratch / "why.html"]
    yield (
        "`evaluate`, the test split",
        ["evaluate", data.absolute() / "stills", "--out", scratch / "evaluation"],
    )
    for side, count in ((100, "10,000"), (317, "100,000")):
        yield (
            f"`map`, {count} roads and as many buildings",
            [
                "map",
                maps.grid_city(scratch / f"{side}.osm.pbf", side),
                "--out",
                scratch / "map.json",
            ],
        )


def main():
    data, rows = common.arguments(__doc__).data, []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for title, command in commands(data, scratch):
            seconds, memory = common.ours(*command, cache=scratch / "cache")
            if seconds < 2 and command[0] != "replay":  # The median of five, where that is cheap.
                seconds, memory = sorted(
                    common.ours(*command, cache=scratch / "cache") for _ in range(5)
                )[2]
            rows.append((title, f"{seconds:.2f} s", f"{memory:.0f}"))
            print(*rows[-1], flush=True)
        print(
            f"The hour's report has {(scratch / 'hour/report.html').stat().st_size / 1e6:.1f} MB."
        )
        rows += maps.look_up_rows(scratch / "map.json", 317)
    for name, size in (("VGA", (640, 480)), ("4K", (3840, 2160))):
        (taken,) = common.interleaved([Categorizer()], common.mosaics(data, 4, *size), 30)
        rows.append((f"`Categorizer`, a {name} frame", f"{taken:.2f} ms", "-"))
    common.publish("performance.md", "wide", ("work", "time", "peak MB"), rows)


if __name__ == "__main__":
    main()
