"""The publish stage's state: a Faust RocksDB table that never runs ahead of its changelog."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from rocksdict import WriteBatch

from nel_core import NelError
from nel_core.publish.erasure import purging
from nel_core.state import with_pending

PARTITION = 0
CLUSTERS = "cluster/"
_MB = 2**20
ROCKSDB = {"block_cache_size": 32 * _MB, "write_buffer_size": 16 * _MB, "bloom_filter_size": 10, "max_open_files": 512}


class TableState:
    """Writes wait in memory until the changelog has them, so a crash leaves nothing that only this disk knows."""

    def __init__(self, table: Any) -> None:
        self._table = table
        self.unsaved: dict[str, bytes | None] = {}  # each changed key's last value
        self.writes: list[tuple[str, bytes | None]] = []  # every write, in order
        self.clusters = 0

    @property
    def _db(self) -> Any:
        return self._table.data._db_for_partition(PARTITION)  # not kept: Faust closes it by letting go

    def get(self, key: str) -> bytes | None:
        value: bytes | None = self.unsaved[key] if key in self.unsaved else self._db.get(key.encode())
        return value

    def __setitem__(self, key: str, value: bytes | None) -> None:
        self.unsaved[key] = value
        self.writes.append((key, value))

    def __delitem__(self, key: str) -> None:
        if self.get(key) is not None:
            self[key] = None

    def keys_from(self, start: str) -> Iterator[str]:
        return with_pending(map(bytes.decode, self._db.keys(from_key=start.encode())), self.unsaved, start)

    def rewrite(self, key: str) -> None:
        self[key] = self.get(key)

    @property
    def offset(self) -> int:
        """That of the last changelog record which the disk reflects."""
        return int(self._db.get(self._table.data.offset_key, b"-1"))

    def count_clusters(self) -> None:
        """Scans them, once after a rebalance. `save` keeps the number up from there."""
        prefix = CLUSTERS.encode()
        self.clusters = sum(1 for _ in takewhile(lambda key: key.startswith(prefix), self._db.keys(from_key=prefix)))

    def size_on_disk(self) -> int:
        return int(self._db.property_int_value("rocksdb.total-sst-files-size"))

    @property
    def folder(self) -> Path:
        return Path(self._table.data.partition_path(PARTITION))

    def purging(self) -> Iterator[Callable[[], None]]:
        """The steps that rid the files of what was deleted. Each may run in a thread."""
        for bounds in purging.slices(self._db):
            yield partial(purging.compact, self._db, bounds)

    def discard(self) -> None:
        """Deletes a copy that is not in use."""
        if PARTITION not in self._table.data._dbs:
            shutil.rmtree(self.folder, ignore_errors=True)

    def save(self, changelog_offset: int) -> None:
        """Call once the changelog holds every change, the last at this offset."""
        for key, value in self.unsaved.items():
            if key.startswith(CLUSTERS):
                self.clusters += (value is not None) - (key.encode() in self._db)
        self._write(PARTITION, ((key.encode(), value) for key, value in self.unsaved.items()), changelog_offset)
        self.unsaved.clear()
        self.writes.clear()

    def restore(self, tp: Any, records: list[Any]) -> None:
        known = self._table.data.persisted_offset(tp)
        if news := [record for record in records if known is None or record.offset > known]:
            self._write(tp.partition, ((record.key, record.value) for record in news), news[-1].offset)

    def _write(self, partition: int, changes: Iterable[tuple[bytes, bytes | None]], offset: int) -> None:
        batch = WriteBatch(raw_mode=True)
        for key, value in changes:
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        batch.put(self._table.data.offset_key, b"%d" % offset)
        try:
            self._table.data._db_for_partition(partition).write(batch)
        except Exception as error:  # rocksdict raises nothing narrower
            raise NelError(f"cannot write to the state folder: {error}") from None
