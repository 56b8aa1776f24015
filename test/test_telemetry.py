"""ONNX Runtime queues events for its makers in the user's cache, unless it is told not to."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.loopback
PROGRAMS = {
    "python": "import numpy, scene_categorizer as s; s.Categorizer()(numpy.eye(99, dtype='u1')"
    "[..., None].repeat(3, 2))",
    "command": "import sys; from scene_categorizer.cli.main import main; "
    "sys.argv[1:] = ['demo', '--out', 'demo']; main()",
    "worker": "from scene_categorizer.replay import fleet; import onnxruntime; "
    "from scene_categorizer import Categorizer; Categorizer()",
    "node": "from scene_categorizer.ros.categorizer_node import Categorizer; Categorizer()",
}


def run_as_a_user(program, home, folder):
    """ONNX Runtime also keeps quiet where it sees a CI variable, so only the paths are passed."""
    kept = {name: value for name, value in os.environ.items() if name.endswith("PATH")}
    command = [sys.executable, "-c", program]
    subprocess.run(command, env=kept | {"HOME": str(home)}, cwd=folder, check=True)


@pytest.mark.parametrize("name", PROGRAMS)
def test_no_device_id_is_made_and_no_event_is_queued(tmp_path, name):
    (home := tmp_path / "home").mkdir()
    run_as_a_user(PROGRAMS[name], home, tmp_path)
    written = [path for path in home.rglob("*") if path.is_file()]
    assert not [path for path in written if "scene_categorizer" not in path.parts]


def test_model_downloads_report_no_usage(tmp_path):
    program = "import scene_categorizer; from huggingface_hub import constants; "
    run_as_a_user(program + "assert constants.HF_HUB_DISABLE_TELEMETRY", tmp_path, tmp_path)
