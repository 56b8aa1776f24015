"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[Path | None, Option(help="A model file in place of the shipped one.")]
Backend = Annotated[str | None, Option(help="auto (the default), tensorrt or onnxruntime.")]
Params = Annotated[Path | None, Option(help="A ROS-format parameter file.")]
Recordings = Annotated[list[Path], Argument(help="Bags, videos or folders of pictures.")]
Labels = Annotated[Path | None, Option(help="The labels; NAME.labels.csv is found by itself.")]
ImageTopic = Annotated[str, Option(help="The camera, if not the one chosen for you.")]
GpsTopic = Annotated[str, Option(help="The NavSatFix topic, if not the one chosen for you.")]
SpeedTopic = Annotated[str, Option(help="An odometry or twist topic.")]
Gps = Annotated[Path | None, Option(help="A GPX or CSV track; NAME.gpx is found by itself.")]
Map = Annotated[Path | None, Option("--map", help="GeoJSON zones.")]
Fps = Annotated[float, Option(min=0.001, max=1000, help="The rate of a folder of pictures.")]
Seed = Annotated[int, Option(min=0, help="For a repeatable result.")]
