"""The live nodes: against a plain node (through `speed`), and as a command, overload and a soak."""

import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from benchmarks import common
from support import live
from support.cameras import encode

os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(common.ROOT / "config/fastdds.xml")


class Bench(live.Rig):
    """Keeps only each answer's delay, so that it can run for long."""

    def __init__(self, folder):
        super().__init__(folder)
        self.delays = []

    def observed(self, message):
        self.delays.append(time.time() - live.seconds(message.header.stamp))

    def usage(self):
        """Each process's CPU seconds, and its MB with shared pages split among their users."""
        processes = [psutil.Process(process.pid) for process in self.processes]
        return np.array(
            [(sum(p.cpu_times()[:2]), p.memory_full_info().pss / 2**20) for p in processes]
        ).T

    def send(self, publisher, frames, count, rate):
        """Gives the share of a core that the processes took, and the delays in ms."""
        messages, before = [live.picture_message(frame) for frame in frames], self.usage()[0].sum()
        self.delays, began = [], time.monotonic()
        for index in range(count):
            publisher.publish(
                live.fill(
                    messages[index % len(messages)], {"header": live.header_fields(time.time())}
                )
            )
            self.spin(max(began + (index + 1) / rate - time.monotonic(), 1e-5))
        share = (self.usage()[0].sum() - before) / (time.monotonic() - began)
        self.spin(0.5)
        return share, 1e3 * np.array(self.delays)


def compare(pictures, scratch, count=450):
    def plain(bench, **more):
        path = f"{os.environ['PYTHONPATH']}:{common.ROOT}"
        bench.spawn(
            [sys.executable, "-m", "benchmarks.plain"], env=os.environ | {"PYTHONPATH": path} | more
        )

    starts = {
        "A plain node around the paper's stack": lambda bench: plain(bench, UNTUNED="1"),
        "The same, with our allocator settings": plain,
        "Our two nodes": Bench.start_both,
    }
    frames, runs = [encode(picture, "rgb8") for picture in pictures], {name: [] for name in starts}
    for name in [*starts] * 2:
        with closing(Bench(scratch)) as bench:
            starts[name](bench)
            publisher = bench.publisher(reliable=False)
            bench.send(publisher, frames, 60, 30)
            runs[name].append((*bench.send(publisher, frames, count, 30), bench.usage()[1]))
    rows = []
    for name, results in runs.items():
        shares, delays, memory = zip(*results, strict=True)
        delays = np.concatenate(delays)
        percentiles = (f"{value:.1f}" for value in np.percentile(delays, (50, 99)))
        lost, megabytes = 2 * count - len(delays), " + ".join(f"{mb:.0f}" for mb in memory[-1])
        rows.append(
            (name, f"{np.mean(shares):.0%}", f"{lost} of {2 * count}", *percentiles, megabytes)
        )
    header = ("", "CPU (one core)", "frames lost", "median delay (ms)", "99th percentile", "MB")
    common.publish("performance.md", "nodes", header, rows)


def overload(bench, frames):
    orders = bench.folder / "orders"
    orders.write_text("time.sleep(0.05)")
    bench.start_both(orders=orders)
    publisher = bench.publisher(reliable=False)
    work = np.median(bench.send(publisher, frames, 20, 5)[1])
    delays = bench.send(publisher, frames, 2000, 10_000 / work)[1]
    return [
        (
            "Ten times too many frames for an engine slowed by 50 ms",
            f"longest delay {delays.max():.0f} ms, where one frame takes {work:.0f} ms",
        )
    ]


def soak(bench, frames, count):
    bench.start_both()
    before = bench.usage()[0]
    bench.spin(10)
    rows = [
        (
            "Idle",
            " and ".join(f"{share:.1%}" for share in (bench.usage()[0] - before) / 10)
            + " of a core",
        )
    ]
    publisher, judged = bench.publisher(), 0
    for goal in (count // 10, count // 2, count):
        while judged < goal:
            judged += len(bench.send(publisher, frames, 2500, 300)[1])
        rows.append(
            (
                f"Memory after {judged:,} frames",
                " and ".join(f"{mb:.1f}" for mb in bench.usage()[1]) + " MB",
            )
        )
    return rows


def main():
    given = common.arguments(__doc__, frames=100_000)
    frames, rows = [encode(p, "rgb8") for p in common.mosaics(given.data, 8, 320, 240)], []
    with tempfile.TemporaryDirectory() as scratch:
        for run in (overload, lambda *both: soak(*both, given.frames)):
            with closing(Bench(Path(scratch))) as bench:
                rows += run(bench, frames)
    common.publish("performance.md", "soak", ("condition", "categorizer and fusion node"), rows)


if __name__ == "__main__":
    main()
