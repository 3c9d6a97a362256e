"""Sending files to iupload, Imhotep's inbox."""

import gzip
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from gadak.config import Config
from gadak.errors import GadakError, UsageError
from gadak.export.files import Written
from gadak.export.job import Job
from gadak.export.window import IMHOTEP_ZONE
from gadak.settings import stored_token
from gadak.sources.http import Client, loads
from gadak.sources.login import Login

_ADVICE = "Check iupload.username and iupload.password, or [export.upload] in the config."


class Uploader:
    """Made before the export, so that a fault in the settings costs no time."""

    def __init__(self, config: Config, job: Job, warn: Callable[[str], None]) -> None:
        self._settings = settings = config.export.upload
        if not settings.url:
            raise UsageError("--upload needs iupload.url, or url under [export.upload].")
        for dataset in job.datasets.values():
            # iupload would take it, and the converter would then pass it over or reject it.
            if not re.fullmatch("[a-z][a-zA-Z]*", dataset):
                raise UsageError(
                    f"Imhotep cannot index the dataset {dataset}: its name must be letters, and"
                    " start with a small one."
                )
        if job.window.zone != IMHOTEP_ZONE:
            warn("Imhotep's days are in UTC-6. It will misdate the rows that fall outside them.")
        password = os.environ.get("IUPLOAD_PASSWORD") or stored_token(config, settings)
        self._url, self._login = settings.url.rstrip("/"), Login(settings.user, password or None)
        self._login.headers(self._url)  # refuses to send a password in the clear

    def send(self, files: Sequence[Written], notify: Callable[[str], None]) -> int:
        """Returns how many were sent. The converter rejects a file without rows."""
        waiting = [file for file in files if file.rows]
        client = Client(
            self._url, self._login, login_advice=_ADVICE, timeout=self._settings.timeout
        )
        client.notify = notify
        with closing(client):
            for sent, file in enumerate(waiting):
                try:
                    self._send(client, file)
                except GadakError as error:
                    raise GadakError(
                        f"Could not upload {file.path.name}: {error} {sent} of {len(waiting)} files"
                        f" were sent, and all are kept in {file.path.parent}."
                    ) from error
        return len(waiting)

    def _send(self, client: Client, file: Written) -> None:
        with file.path.open("rb") as source, tempfile.TemporaryFile() as packed:
            if file.path.suffix != ".gz":
                with gzip.GzipFile("", "wb", 6, packed, 0) as packing:
                    shutil.copyfileobj(source, packing)
            name = file.path.name.removesuffix(".gz") + ".gz"
            part = name, source if file.path.suffix == ".gz" else packed, "application/gzip"
            path = f"/{file.dataset}/file/"
            client.request(path, _check, files={"file": part}, attempts=self._settings.attempts)


def _check(body: bytes) -> None:
    reply: Any = loads(body)
    match reply:
        case {"success": True}:
            return
        case {"errors": {"message": message}}:
            raise GadakError(f"iupload refused it: {str(message).rstrip('.')}.")
    raise GadakError("iupload did not report success.")
