"""The ONNX Runtime back end."""

import base64
from pathlib import Path
from typing import Any

import onnxruntime

from scene_categorizer.base.errors import SceneError, first_line
from scene_categorizer.base.types import Pixels
from scene_categorizer.inference.engine import Outputs
from scene_categorizer.inference.model import INPUT, METADATA_KEY, OUTPUTS, ModelFile, ModelMetadata

# For a program that imported ONNX Runtime before this package, which is too late for the variable.
onnxruntime.disable_telemetry_events()


def open_session(graph: bytes, path: Path, threads: int = 1) -> Any:
    """A session whose threads sleep between frames."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")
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

    def __init__(self, model: ModelFile, threads: int = 1) -> None:
        self.description = f"ONNX Runtime {onnxruntime.__version__} on the CPU"
        self._session = open_session(model.content, model.path, threads)
        self._properties: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.metadata = metadata = ModelMetadata.from_json(
            self._properties.get(METADATA_KEY, ""), model.path
        )
        ends = (*self._session.get_inputs(), *self._session.get_outputs())
        shapes = {end.name: end.shape for end in ends}
        expected = {
            INPUT: [1, metadata.height, metadata.width, 3],
            "category": [1, len(metadata.categories)],
            "landmark": [1, len(metadata.landmarks)],
            "cues": [1, 4],
        }
        if any(shapes.get(name) != shape for name, shape in expected.items()) or set(shapes) != {
            INPUT,
            *OUTPUTS,
        }:
            raise SceneError(
                f"The graph in {model.path} does not fit its metadata; train it again."
            )
        self.descriptor_size: int = shapes["descriptor"][-1]

    def attachment(self, key: str) -> bytes:
        """A blob that the file carries in its metadata."""
        return base64.b64decode(self._properties.get(key, ""))

    def run(self, picture: Pixels) -> Outputs:
        """See `Engine`."""
        return Outputs(*(batch[0] for batch in self._session.run(OUTPUTS, {INPUT: picture[None]})))
