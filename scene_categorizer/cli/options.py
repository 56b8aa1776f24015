"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[str | None, Option(help="fast, accurate, or a model file.")]
Backend = Annotated[str | None, Option(help="auto (the default), tensorrt or onnxruntime.")]
Params = Annotated[Path | None, Option(help="A ROS-format parameter file.")]
Recordings = Annotated[list[Path], Argument(help="Bags, videos or folders of pictures.")]
Labels = Annotated[Path | None, Option(help="The labels; NAME.labels.csv is found by itself.")]
ImageTopic = Annotated[str, Option(help="The camera, if not the one chosen for you.")]
GpsTopic = Annotated[str, Option(help="The GPS topic, if not the one chosen for you.")]
SpeedTopic = Annotated[str, Option(help="An odometry, twist or velocity report topic.")]
Gps = Annotated[Path | None, Option(help="A GPX, NMEA or CSV track; NAME.gpx is found by itself.")]
GpsOffset = Annotated[
    float | None, Option(help="The seconds of track that precede the first frame.")
]
Map = Annotated[Path | None, Option("--map", help="A map from `map`, or GeoJSON zones.")]
Fps = Annotated[
    float | None,
    Option(min=0.001, max=1000, help="The rate of a video or a folder, in place of its own times."),
]
Seed = Annotated[int, Option(min=0, help="For a repeatable result.")]
