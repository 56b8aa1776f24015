"""The ONNX Runtime back end."""

import base64
from contextlib import suppress
from pathlib import Path
from typing import Any

import onnxruntime

from scene_categorizer.base.errors import SceneError, first_line
from scene_categorizer.base.types import Pixels
from scene_categorizer.inference.engine import Outputs
from scene_categorizer.inference.metadata import (
    DESCRIPTOR,
    INPUT,
    METADATA_KEY,
    OOD_SCORES,
    ModelMetadata,
    OodScores,
)
from scene_categorizer.inference.model import ModelFile

# For a program that imported ONNX Runtime before this package, which is too late for the variable.
onnxruntime.disable_telemetry_events()


def _has_vnni() -> bool:
    """Whether Linux lists the x86 instructions for 8-bit dot products."""
    with suppress(OSError), open("/proc/cpuinfo") as processors:
        return "vnni" in next((line for line in processors if line.startswith("flags")), "")
    return False


def open_session(graph: bytes, path: Path, threads: int = 1) -> Any:
    """A session whose threads sleep between frames."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")
    if not _has_vnni():  # Its quick 8-bit products would overflow; the exact ones are slower.
        options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        return onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # Its errors share no narrower base.
        raise SceneError(
            f"{path} is not a whole ONNX model ({first_line(error)}); copy it again."
        ) from error


class CpuEngine:
    """Always opened first, since it also reads and checks the model's metadata."""

    def __init__(self, model: ModelFile, threads: int = 1, graph: bytes = b"") -> None:
        """`graph` is one derived from the model, to run in place of the file's own."""
        self.description = f"ONNX Runtime {onnxruntime.__version__} on the CPU"
        self._session = open_session(graph or model.content, model.path, threads)
        self._properties: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.metadata = metadata = ModelMetadata.from_json(
            self._properties.get(METADATA_KEY, ""), model.path
        )
        ends = (*self._session.get_inputs(), *self._session.get_outputs())
        shapes = {end.name: end.shape for end in ends}
        expected = {head.output: [1, len(head.classes)] for head in metadata.heads}
        expected[INPUT] = [1, metadata.height, metadata.width, 3]
        expected[OOD_SCORES] = [1, len(OodScores._fields)]
        descriptor = shapes.pop(DESCRIPTOR, None)
        if not descriptor or shapes != expected:
            raise SceneError(
                f"The graph in {model.path} does not fit its metadata; train it again."
            )
        self.descriptor_size: int = descriptor[-1]
        self._outputs = metadata.outputs

    def attachment(self, key: str) -> bytes:
        """A blob that the file carries in its metadata."""
        return base64.b64decode(self._properties.get(key, ""))

    def run(self, picture: Pixels) -> Outputs:
        """See `Engine`."""
        batches = self._session.run(self._outputs, {INPUT: picture[None]})
        return {name: batch[0] for name, batch in zip(self._outputs, batches, strict=True)}
