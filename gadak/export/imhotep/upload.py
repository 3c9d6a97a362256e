"""Sending files to iupload, Imhotep's inbox."""

import gzip
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from gadak.base.errors import GadakError, UsageError
from gadak.config.addresses import site_url
from gadak.config.credentials import Login
from gadak.config.file import Config
from gadak.config.logins import stored_token
from gadak.export.imhotep.files import Target, Written
from gadak.export.imhotep.job import Job
from gadak.export.imhotep.window import IMHOTEP_ZONE
from gadak.sources.http import Client, loads

_ADVICE = "Check iupload.username and iupload.password, or [export.upload] in the config."


class Uploader:
    """Made before the export, so that a fault in the settings costs no time."""

    def __init__(
        self, config: Config, job: Job, target: Target, warn: Callable[[str], None]
    ) -> None:
        self._settings = settings = config.export.upload
        self._keeps_files = target.is_named or job.settings.keep_files
        if target.kind != "folder":
            raise UsageError("--upload sends one file a day, so give --out a folder.")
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
        if bool(password) != bool(settings.user):
            raise UsageError(f"iupload needs both a user and a password, or neither. {_ADVICE}")
        self._url, self._login = _address(settings.url), Login(settings.user, password or None)
        self._login.headers(self._url)  # refuses to send a password in the clear

    def send(self, files: Sequence[Written], notify: Callable[[str], None]) -> None:
        waiting = [file for file in files if file.rows]  # the converter rejects a header alone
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
                        f" were sent, and all are kept in {file.path.parent.absolute()}."
                    ) from error
        notify(f"Uploaded {len(waiting):,} of {len(files):,} files: those with rows.")
        if not self._keeps_files:
            for file in files:
                file.path.unlink(missing_ok=True)
            notify("The local files were deleted; retain.tsv=true or --out keeps them.")

    def _send(self, client: Client, file: Written) -> None:
        name = file.path.name.removesuffix(".gz") + ".gz"
        with _gzipped(file.path) as body:
            client.request(
                f"/{file.dataset}/file/",
                self._check,
                files={"file": (name, body, "application/gzip")},
                attempts=self._settings.attempts,
            )

    def _check(self, body: bytes) -> None:
        match loads(body):
            case {"success": True}:
                return
            case {"errors": {"message": message}}:
                said = self._login.redact(str(message)).rstrip(".")
                raise GadakError(f"iupload refused it: {said}.")
        raise GadakError("iupload did not report success.")


def _address(url: str) -> str:
    # Messages quote the address, so it must hold no password.
    if "@" in url:
        raise UsageError(f"The address of iupload has a login in it. {_ADVICE}")
    if not url.startswith(("https://", "http://")):
        raise UsageError(f"The address of iupload, {url}, must start with https://.")
    site_url(url)  # refuses a malformed host or port
    return url.rstrip("/")


@contextmanager
def _gzipped(path: Path) -> Iterator[IO[bytes]]:
    """httpx rewinds the file for each attempt."""
    with path.open("rb") as source:
        if path.suffix == ".gz":
            yield source
            return
        with tempfile.TemporaryFile() as packed:
            with gzip.GzipFile("", "wb", 6, packed, 0) as packing:
                shutil.copyfileobj(source, packing)
            packed.flush()  # httpx takes Content-Length from the size on disk
            yield packed
