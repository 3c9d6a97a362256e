"""Sending files to iupload, Imhotep's intake service, and remembering what has been sent.

The log is a small JSON file beside the mirror. So an export needs no write access to the mirror
itself, never waits for a sync, and still knows its place after the mirror has been made anew.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import IO

import pydantic

from gadak.base.errors import GadakError, UsageError
from gadak.base.files import read_text
from gadak.base.temporary import atomic_write
from gadak.config.addresses import site_url
from gadak.config.credentials import Login
from gadak.config.file import Config
from gadak.config.logins import client_certificate, stored_token
from gadak.export.imhotep.files import Target, WrittenFile, gzip_writer
from gadak.export.imhotep.job import Job
from gadak.export.imhotep.window import IMHOTEP_ZONE
from gadak.sources.http.client import Client
from gadak.sources.lenient import loads

_LOGIN_ADVICE = "Check iupload.username and iupload.password, or [export.upload] in the config."

# By the address of a dataset in iupload, the first day that is still to be uploaded.
_NEXT_DAYS = pydantic.TypeAdapter(dict[str, date])


class Uploader:
    """Uploads an export's files. Making one checks the settings, so do that before the export."""

    def __init__(
        self, config: Config, job: Job, target: Target, warn: Callable[[str], None]
    ) -> None:
        self._settings = settings = config.export.upload
        self._keeps_files = target.is_explicit or job.settings.keep_files
        if target.kind != "folder":
            raise UsageError("--upload sends one file a day, so give --out a folder.")
        if not settings.url:
            raise UsageError("--upload needs iupload.url, or url under [export.upload].")
        for dataset in job.datasets.values():
            # iupload would accept such a file, but Imhotep would then skip it or reject it.
            if not re.fullmatch("[a-z][a-zA-Z]*", dataset):
                raise UsageError(
                    f"Imhotep cannot index the dataset {dataset}: its name must have only letters,"
                    " the first in lower case."
                )
        if job.window.zone != IMHOTEP_ZONE:
            warn("Imhotep's days are in UTC-6. It will misdate the rows that fall outside them.")
        password = os.environ.get("IUPLOAD_PASSWORD") or stored_token(config, settings)
        if bool(password) != bool(settings.user):
            raise UsageError(
                f"iupload needs both a user and a password, or neither. {_LOGIN_ADVICE}"
            )
        self._url, self._login = (
            _checked_address(settings.url),
            Login(settings.user, password or None, client_certificate(config, settings)),
        )
        self._login.headers(self._url)  # refuses to send a password in the clear

    def dataset_url(self, dataset: str) -> str:
        return f"{self._url}/{dataset}"

    def send(self, files: Sequence[WrittenFile], notify: Callable[[str], None]) -> None:
        """Upload the files that have rows. Imhotep rejects one that has only a header."""
        waiting = [file for file in files if file.rows]
        client = Client(
            self._url, self._login, login_advice=_LOGIN_ADVICE, timeout=self._settings.timeout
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
        notify(f"Uploaded {len(waiting):,} of {len(files):,} files; any others have no rows.")
        if not self._keeps_files:
            for file in files:
                file.path.unlink(missing_ok=True)
            notify("The local files were deleted; retain.tsv=true or --out keeps them.")

    def _send(self, client: Client, file: WrittenFile) -> None:
        name = file.path.name.removesuffix(".gz") + ".gz"
        with _gzipped(file.path) as body:
            client.request(
                f"/{file.dataset}/file/",
                self._check_reply,
                files={"file": (name, body, "application/gzip")},
                attempts=self._settings.attempts,
            )

    def _check_reply(self, body: bytes) -> None:
        match loads(body):
            case {"success": True}:
                return
            case {"errors": {"message": message}}:
                said = self._login.redact(str(message)).rstrip(".")
                raise GadakError(f"iupload refused it: {said}.")
        raise GadakError("iupload did not report success.")


def _checked_address(url: str) -> str:
    # Messages quote the address, so it must hold no password.
    if "@" in url:
        raise UsageError(f"The address of iupload has a login in it. {_LOGIN_ADVICE}")
    if not url.startswith(("https://", "http://")):
        raise UsageError(f"The address of iupload, {url}, must start with https://.")
    site_url(url)  # refuses a malformed host or port
    return url.rstrip("/")


@contextmanager
def _gzipped(path: Path) -> Iterator[IO[bytes]]:
    """Open the file in compressed form. It is seekable, since httpx rewinds it for each attempt."""
    with path.open("rb") as source:
        if path.suffix == ".gz":
            yield source
            return
        with tempfile.TemporaryFile() as packed:
            with gzip_writer(packed) as packing:
                shutil.copyfileobj(source, packing)
            packed.flush()  # httpx takes Content-Length from the size on disk
            yield packed


class UploadLog:
    def __init__(self, mirror_path: str) -> None:
        self.path = Path(f"{mirror_path}-uploads.json")
        self._next_days = self._read() if self.path.exists() else {}

    def next_day(self, dataset_url: str) -> date | None:
        """Return the first day that is still to be uploaded, or None if no upload is on record."""
        return self._next_days.get(dataset_url)

    def record(self, dataset_url: str, start: date, end: date) -> None:
        """Note that the days from `start` up to `end` were uploaded. Raises OSError.

        Uploading old days again changes nothing, and nor does an upload that leaves a gap.
        """
        if start <= self._next_days.get(dataset_url, start) <= end:
            self._next_days[dataset_url] = end
            with atomic_write(self.path, private=True) as draft:
                draft.write_bytes(_NEXT_DAYS.dump_json(self._next_days, indent=2))

    def _read(self) -> dict[str, date]:
        try:
            return _NEXT_DAYS.validate_json(read_text(self.path))
        except pydantic.ValidationError as error:
            raise GadakError(
                f"{self.path}, the log of uploads, is damaged. Delete it, and give --start the"
                " first day that Imhotep lacks."
            ) from error
