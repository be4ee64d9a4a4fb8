"""One thin, cached Prefect task per stage."""

import os

# Prefect and the model hub's client report usage unless they are told otherwise before they are imported.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
