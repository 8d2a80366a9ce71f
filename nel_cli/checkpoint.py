"""Which records of a backfill the broker has, so that it can stop and go on."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from nel_core import NelError
from nel_core.hashing import digest
from nel_core.records import Record

APPLICATION, FORMAT = 0x4E454C43, 1


class Checkpoint:
    """A record is known by its feed, file name, line and content, so a file may move, grow or be mended meanwhile."""

    def __init__(self, db: sqlite3.Connection, feed: str) -> None:
        self._db, self._feed = db, feed

    def __contains__(self, record: Record) -> bool:
        return bool(self._db.execute("SELECT 1 FROM sent WHERE record = ?", [self._key(record)]).fetchone())

    def add(self, record: Record) -> None:
        self._db.execute("REPLACE INTO sent VALUES (?)", [self._key(record)])

    def _key(self, record: Record) -> bytes:
        return bytes.fromhex(digest(self._feed, ascii(Path(record.source).name), record.line, record.data))


@contextmanager
def opened_checkpoint(path: Path, feed: str) -> Iterator[Checkpoint]:
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                db.executescript(f"""
                    PRAGMA journal_mode = WAL; BEGIN; CREATE TABLE sent (record BLOB PRIMARY KEY) WITHOUT ROWID;
                    PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT}; COMMIT;""")
            if db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone() != (
                APPLICATION,
                FORMAT,
            ):
                raise sqlite3.DatabaseError("it is not one that this release can read")
            db.execute("PRAGMA synchronous = NORMAL")
            yield Checkpoint(db, feed)
    except sqlite3.Error as error:
        raise NelError(f"cannot use {path} as the checkpoint: {error}") from None
