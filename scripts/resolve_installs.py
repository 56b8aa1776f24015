"""Resolve each install in the table of docs/vehicle.md for its own platform and Python.

Nothing is installed. The one argument is the path of uv.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
ROW = re.compile(r"^\| ([^|]+) \| ([^|]+) \| (3\.\d+) \| `pip install ([^`]+)` \|$", re.MULTILINE)
PROCESSORS = {"x86-64": "x86_64", "Arm": "aarch64"}
# Python 3.10 stands for Ubuntu 22.04 and 3.12 for 24.04, and these are their versions of glibc.
GLIBC = {"3.10": "2_35", "3.12": "2_39"}


def installs() -> list[tuple[str, str, str, list[str]]]:
    """Each row's name, platform, Python and requirements, once for each of its processors."""
    return [
        (name, f"{PROCESSORS[processor]}-manylinux_{GLIBC[python]}", python, shlex.split(wanted))
        for name, processors, python, wanted in ROW.findall((ROOT / "docs/vehicle.md").read_text())
        for processor in processors.split(", ")
    ]


def main(uv: str) -> int:
    """The exit status."""
    failed = False
    for name, platform, python, requirements in installs():
        command = [uv, "pip", "compile", "-", "--quiet"]
        command += ["--python-platform", platform, "--python-version", python]
        # NVIDIA publishes TensorRT itself only as source packages that point at its wheels.
        command += ["--only-binary", "av,numpy,onnx,onnxruntime,opencv-python-headless"]
        ran = subprocess.run(
            command, input="\n".join(requirements), text=True, stdout=subprocess.DEVNULL, cwd=ROOT
        )
        print(f"{'FAILED' if ran.returncode else 'Resolved'}: {name}, {platform}", flush=True)
        failed |= bool(ran.returncode)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
