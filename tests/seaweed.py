"""A real S3 server on loopback. As in docker-compose.s3.yml, its keys come from the environment."""

import os
import shutil
from contextlib import ExitStack, suppress

from processes import background, eventually, free_port

WEED = shutil.which("weed")
KEY, SECRET, BUCKET = "AKIATESTKEYOFTHESUITE", "the-secret-of-the-suite", "factory"


class Seaweed(ExitStack):
    """Closing it kills the server, and `start` brings it back with its data."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        parts = ("master", "volume", "filer", "s3")
        self.ports = {f"-{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        self.url = f"http://127.0.0.1:{self.ports['-s3.port']}"
        self.env = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def start(self):
        options = self.ports | {
            "-ip": "127.0.0.1",
            "-ip.bind": "127.0.0.1",
            "-master.telemetry": "false",
            "-master.volumeSizeLimitMB": 1000,
            "-master.electionTimeout": "1s",
            "-volume.max": 100,
            "-s3.port.iceberg": 0,
            "-s3.localSocket": "s3.sock",
            "-filer.localSocket": "filer.sock",
            "-dir": self.folder,
        }
        command = [WEED, "server", "-s3", *(f"{name}={value}" for name, value in options.items())]
        self.enter_context(background(command, self.folder / "log", self.env, cwd=self.folder))
        eventually(self._takes_a_file)

    @property
    def files(self):
        """The bucket as another program sees it."""
        from s3fs import S3FileSystem

        once = {"retries": {"total_max_attempts": 1}}
        return S3FileSystem(key=KEY, secret=SECRET, endpoint_url=self.url, use_listings_cache=False, config_kwargs=once)

    def _takes_a_file(self):
        with suppress(Exception):
            self.files.pipe_file(f"{BUCKET}/ready", b"." * 10_000)
            return True
