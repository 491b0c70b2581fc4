"""Writes pip constraints that hold each direct dependency at the oldest version that pyproject.toml allows."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
pins = []
for requirement in project["dependencies"] + project["optional-dependencies"]["postgres"]:
    if not (found := re.match(r"([\w-]+)(?:\[.*\])?>=([\d.]+)", requirement)):
        sys.exit(f"{requirement!r} states no floor")
    pins.append(f"{found[1]}=={found[2]}\n")
Path(sys.argv[1]).write_text("".join(pins))
