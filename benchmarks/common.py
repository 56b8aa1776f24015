"""Timing, real pictures, and tables in the docs."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from scene_categorizer.base.parallel import in_order
from scene_categorizer.perception.resize import ResizeTransform
from scene_categorizer.reporting.evaluation import evaluate
from scene_categorizer.sources.dataset import read_dataset
from scene_categorizer.sources.pictures import read_picture

ROOT = Path(__file__).parents[1]
STILLS = ("stills", "stills_world")
_PARENT = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def arguments(doc, **options):
    """The data folder, and options with these defaults."""
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("data", type=Path, help="the folder that holds stills/ and drives/")
    for name, default in options.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


def examples(data, split):
    return [example for example in read_dataset(data / "stills") if example.split == split]


def load(listed, transform):
    return np.stack(list(in_order(lambda example: read_picture(example.path, transform), listed)))


def measured(categorizer, listed):
    """`evaluate`'s figures for these pictures."""
    answers = in_order(lambda e: categorizer(read_picture(e.path, categorizer.transform)), listed)
    return evaluate(listed, list(answers), categorizer.metadata)


def drives(data):
    return sorted(
        path for path in (data / "drives").iterdir() if path.suffix not in (".csv", ".md")
    )


def mosaics(data, count, width=1920, height=1080):
    """Large pictures with real detail at every pixel: 5 x 5 stills each."""
    tiles = load(
        examples(data, "val")[::-1][: 25 * count], ResizeTransform(width // 5, height // 5)
    )
    return list(
        tiles.reshape(count, 5, 5, *tiles.shape[1:])
        .transpose(0, 1, 3, 2, 4, 5)
        .reshape(count, height, width, 3)
    )


def interleaved(contenders, inputs, rounds=5):
    """Each one's median milliseconds for an input. They take turns, so drift hits all alike."""
    times = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, taken in zip(contenders, times, strict=True):
            contender(inputs[-1])
            for item in inputs:
                began = time.perf_counter()
                contender(item)
                taken.append(time.perf_counter() - began)
    return [1e3 * statistics.median(taken) for taken in times]


def publish(page, name, header, rows):
    """Print a table, and put it between its markers in a page of the docs."""
    table = "".join(
        f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows)
    )
    print(table, flush=True)
    path, marker = ROOT / "docs" / page, f"<!-- {name} -->\n"
    text, found = re.subn(
        f"{marker}.*?<!-- end -->",
        lambda _: f"{marker}{table}<!-- end -->",
        path.read_text(),
        flags=re.DOTALL,
    )
    assert found == 1, f"{page} has no place for the table {name}"
    path.write_text(text)


def publish_columns(page, name, corner, columns):
    """`publish` for columns by title, each a mapping from the rows' names to its cells."""
    names = next(iter(columns.values()))
    publish(page, name, (corner, *columns), [(n, *(c[n] for c in columns.values())) for n in names])


def timed(*command, **environment):
    """A whole command's seconds, and its peak memory in MB."""
    # Through a small parent, as a child's peak memory starts at that of the process that forks it.
    ran = subprocess.run(
        [sys.executable, "-S", "-c", _PARENT, *map(str, command)],
        env=os.environ | environment,
        cwd=ROOT,
        check=True,
        stdout=subprocess.PIPE,
    )
    seconds, kilobytes = map(float, ran.stdout.split())
    return seconds, kilobytes / 1024


def ours(*arguments, cache):
    """`timed` for our command line, from the ROS-free environment of `make demo`."""
    return timed(
        ROOT / ".venv-demo/bin/scene-categorizer",
        *arguments,
        XDG_CACHE_HOME=str(cache),
        PYTHONPATH="",
        PYTHONDONTWRITEBYTECODE="",
    )
