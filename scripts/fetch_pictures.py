"""Fetch the public pictures in docs/extra-pictures.csv into a data set that `train` takes."""

import argparse
import csv
import io
import subprocess
import tempfile
from itertools import groupby, islice
from pathlib import Path

import av
from PIL import Image, ImageOps

from scene_categorizer.base.spreadsheet import write_csv

LIST = Path(__file__).parents[1] / "docs/extra-pictures.csv"


def picture(content, frame):
    if not frame:
        return ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB")
    with av.open(io.BytesIO(content)) as video:
        return next(islice(video.decode(video=0), int(frame), None)).to_image()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--remote", default="https://github.com/{owner}/{name}")
    given, labels = parser.parse_args(), []
    given.out.mkdir(parents=True, exist_ok=True)
    listed = csv.DictReader(LIST.read_text().splitlines())
    for (repository, commit), rows in groupby(
        listed, lambda row: (row["repository"], row["commit"])
    ):
        owner, name = repository.split("/")
        with tempfile.TemporaryDirectory() as clone:
            git, remote = ["git", "-C", clone], given.remote.format(owner=owner, name=name)
            subprocess.run([*git, "init", "--quiet", "--bare"], check=True)
            subprocess.run([*git, "fetch", "--quiet", "--depth=1", remote, commit], check=True)
            for row in rows:
                path, _, frame = row["path"].partition("#frame=")
                small = picture(subprocess.check_output([*git, "show", f"{commit}:{path}"]), frame)
                small.thumbnail((384, 384), Image.Resampling.BOX)
                small.save(given.out / f"{len(labels)}.jpg", quality=92)
                labels.append(
                    (f"{len(labels)}.jpg", row["source"], row["category"], row["landmark"])
                )
    write_csv(given.out / "labels.csv", ("file", "source", "category", "landmark"), labels)


if __name__ == "__main__":
    main()
