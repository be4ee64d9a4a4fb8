"""Runs mypy on the package as it is imported, and names the real file in each message."""

import os
import re
import sys
from pathlib import Path

from mypy import api

(package,) = Path("build").glob("__editable__.promptaste-*/promptaste")
report, errors, status = api.run([str(package)])
print(re.sub(r"^[^:\n]+\.py(?=:)", lambda path: os.path.relpath(Path(path[0]).resolve()), report, flags=re.M), errors)
sys.exit(status)
