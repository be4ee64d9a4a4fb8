"""The model that `serve` answers with. A domain's name stands for whichever version is current."""

import logging
import threading
import time

import promptaste
from promptaste.extraction.extractor import Extractor
from promptaste.store.versions import Versions, followed

POLL_SECONDS = 2
RETRY_SECONDS = 30
logger = logging.getLogger(__name__)


class ServedModel:
    """A request keeps the extractor that it began with, and the next one is ready before it takes over."""

    def __init__(self, name: str, threshold: float | None, device: str) -> None:
        self.threshold, self.device = threshold, device
        self.extractor: Extractor = promptaste.load(name, threshold, device)
        if versions := followed(name):
            threading.Thread(target=self._follow, args=[versions], daemon=True).start()

    def _follow(self, versions: Versions) -> None:
        last_fault = ""
        while True:
            time.sleep(RETRY_SECONDS if last_fault else POLL_SECONDS)
            try:
                self._take_up(versions)
                last_fault = ""
            except Exception as error:  # Whatever is wrong with the store or the new version, the old one serves on.
                if str(error) != last_fault:
                    logger.warning("Still serving model %s. %s", self.extractor.info.id, error)
                last_fault = str(error) or repr(error)

    def _take_up(self, versions: Versions) -> None:
        number = versions.current()
        if number is None or versions.folder(number) == self.extractor.folder:
            return
        extractor = promptaste.load(f"{versions.domain}@{number}", self.threshold, self.device)
        extractor.extract(["It works well."])
        self.extractor = extractor
        logger.warning("Now serving %s@%d, model %s.", versions.domain, number, extractor.info.id)
