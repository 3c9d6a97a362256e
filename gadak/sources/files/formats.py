"""Telling which kind of export a file is, by its content, and reading it."""

import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from gadak.sources.files.backup import read_backup
from gadak.sources.files.csv_export import read_csv
from gadak.sources.files.json_export import looks_like_json, read_rest
from gadak.sources.files.records import BadFileError, FileFacts, IssueCopy, ReadOptions
from gadak.sources.files.streams import naming_file, open_file, open_member, with_progress
from gadak.sources.files.xml_export import read_rss
from gadak.sources.files.xml_records import looks_like_xml, read_root

ENTITIES = "entities.xml"
ACTIVE_OBJECTS = "activeobjects.xml"
_SUFFIXES = (".csv", ".tsv", ".xml", ".json", ".jsonl", ".ndjson", ".gz", ".zip")
_START_BYTES = 4096


def list_files(names: Sequence[str]) -> list[Path]:
    """Return the files to read. A folder stands for its backup, or else for the exports in it."""
    files = []
    for name in names:
        path = Path(name).expanduser()
        with naming_file(path):
            if path.is_dir():
                files += _files_in(path)
            elif path.is_file():
                files.append(path)
            elif path.exists():
                raise BadFileError("it is a pipe or a device. Save the export to a file first")
            else:
                raise BadFileError("there is no such file")
    # A backup's sprints are read along with its `entities.xml`.
    with_backups = {file.with_name(ACTIVE_OBJECTS) for file in files if file.name == ENTITIES}
    return [file for file in dict.fromkeys(files) if file not in with_backups]


def read_file(path: Path, options: ReadOptions, facts: FileFacts) -> Iterator[IssueCopy]:
    """Yield the issues of one file, and fill `facts`. Call it inside `naming_file`."""
    stamp = file_stamp(path)
    for copy in _read_any(path, options, facts):
        copy.file_stamp = stamp
        yield copy


def file_stamp(path: Path) -> str:
    """Return when a file was saved, and its name, as a text that sorts by that time."""
    return f"{path.stat().st_mtime_ns:020} {path.name!a}"


def _read_any(path: Path, options: ReadOptions, facts: FileFacts) -> Iterator[IssueCopy]:
    open_bytes = partial(open_file, path)
    with open_bytes() as stream:
        first_bytes = stream.read(_START_BYTES)
    start = first_bytes.decode(options.encoding or "utf-8", errors="replace")
    if not first_bytes:
        raise BadFileError("it is empty")
    if first_bytes.startswith(b"PK\3\4"):
        yield from _read_zip(path, options, facts)
    elif looks_like_xml(start):
        yield from _read_xml(path, options, facts)
    elif looks_like_json(start):
        yield from read_rest(open_bytes, options.encoding, facts)
    else:
        yield from read_csv(open_bytes, options, facts)


def _files_in(folder: Path) -> list[Path]:
    if (folder / ENTITIES).is_file():
        return [folder / ENTITIES]
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.is_file() and file.suffix.lower() in _SUFFIXES and not file.name.startswith(".")
    ]
    if not files:
        raise BadFileError(f"the folder has no {ENTITIES}, and no CSV, XML or JSON files")
    return files


def _read_xml(path: Path, options: ReadOptions, facts: FileFacts) -> Iterator[IssueCopy]:
    open_bytes = partial(open_file, path)
    match read_root(open_bytes, options.encoding).tag:
        case "rss":
            return read_rss(open_bytes, options, facts)
        case "entity-engine-xml":
            beside = path.with_name(ACTIVE_OBJECTS)
            open_active_objects = partial(open_file, beside) if beside.is_file() else None
            open_entities = with_progress(open_bytes, path.stat().st_size, options.progress)
            return read_backup(open_entities, open_active_objects, options, facts)
        case "backup":
            raise BadFileError(f"it is the half of a backup without issues. Import its {ENTITIES}")
        case tag:
            raise BadFileError(f"it is XML that starts with <{tag}>, and not one of Jira's exports")


def _read_zip(path: Path, options: ReadOptions, facts: FileFacts) -> Iterator[IssueCopy]:
    with zipfile.ZipFile(path) as archive:
        if not (entities := _find_member(archive, ENTITIES)):
            if _find_member(archive, "workbook.xml"):
                raise BadFileError("it is an Excel workbook. Save it as CSV UTF-8, and import that")
            raise BadFileError(f"it has no {ENTITIES}, so it is not a backup. Unpack it first")
        open_entities = partial(open_member, archive, entities)
        active_objects = _find_member(archive, ACTIVE_OBJECTS)
        yield from read_backup(
            with_progress(open_entities, entities.file_size, options.progress),
            partial(open_member, archive, active_objects) if active_objects else None,
            options,
            facts,
        )


def _find_member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo | None:
    """Find a file at any depth. The shallowest counts, since an attachment may have its name."""
    members = [each for each in archive.infolist() if PurePosixPath(each.filename).name == name]
    return min(members, key=lambda each: each.filename.count("/"), default=None)
