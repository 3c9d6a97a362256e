"""Remembering up to which day each dataset has been uploaded, for --catch-up.

The log is a small JSON file beside the mirror. So an export needs no write access to the mirror
itself, never waits for a sync, and still knows its place after the mirror has been made anew.
"""

from datetime import date
from pathlib import Path

import pydantic

from gadak.base.atomic_write import atomic_write
from gadak.base.errors import GadakError
from gadak.base.text_files import read_text

# By the address of a dataset in iupload, the first day that is still to be uploaded.
_NEXT_DAYS = pydantic.TypeAdapter(dict[str, date])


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
