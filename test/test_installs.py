"""CI resolves the installs with `make installs`. This checks that it is given every one."""

import configparser
import re
import runpy

from support.needs import ROOT


def test_every_documented_install_and_gpu_extra_is_resolved():
    installs = runpy.run_path(str(ROOT / "scripts/resolve_installs.py"))["installs"]()
    rows = re.findall(r"^\| ([^|]+) \|.*`pip install", (ROOT / "docs/vehicle.md").read_text(), re.M)
    assert {name for name, *_ in installs} == set(rows)
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    extras = {name for name, needs in setup["options.extras_require"].items() if "cuda" in needs}
    assert {wanted[0] for *_, wanted in installs} == {".", *(f".[{name}]" for name in extras)}
