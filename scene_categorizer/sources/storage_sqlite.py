"""rosbag2's sqlite3 files, read without writing anything beside them."""

import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from scene_categorizer.sources.storage import Stored, Topic

_LOGGED = "ifnull(CAST(timestamp AS INTEGER), 0)"
_MESSAGE = f"topic_id, {_LOGGED}, data"
_MAX_SKIP = 1 << 24


class SqliteStorage:
    """See `Storage`."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.damage = ""
        self.last_logged = 0
        self.topics: dict[str, Topic] = {}
        self._names: dict[int, str] = {}
        self._uri = f"{path.absolute().as_uri()}?immutable=1"
        log = path.with_name(f"{path.name}-wal")
        if log.exists() and log.stat().st_size:  # A killed recorder's last messages are in it.
            folder = Path(tempfile.mkdtemp(dir=scratch))
            for part in (path, log):
                shutil.copyfile(part, folder / part.name)
            self._uri = (folder / path.name).as_uri()
        with closing(self._connect()) as database:
            try:
                listed = database.execute("SELECT id, name, type, serialization_format FROM topics")
                for number, *texts in listed:
                    name, kind, serialisation = map(str, texts)  # Damage can leave any type.
                    self._names[number], self.topics[name] = name, Topic(kind, serialisation)
                counts = database.execute(
                    "SELECT topic_id, count(*) FROM messages GROUP BY 1"
                ).fetchall()
            except sqlite3.DatabaseError:
                self.damage = "is cut off or damaged"
                counts = [(row[1], 1) for row in self._rows("topic_id", self._names)]
            self._read_definitions(database)
            self._read_qos(database)
        for number, count in counts:
            if number in self._names:
                self.topics[self._names[number]].count += count

    def read(self, topics: Collection[str]) -> Iterator[Stored]:
        """See `Storage`."""
        wanted = [number for number, name in self._names.items() if name in topics]
        for _, number, logged, data in self._rows(_MESSAGE, wanted):
            yield Stored(self._names[number], logged, data)
        with closing(self._connect()) as database, suppress(sqlite3.DatabaseError):
            last = database.execute(f"SELECT {_LOGGED} FROM messages ORDER BY id DESC LIMIT 1")
            (self.last_logged,) = last.fetchone() or (0,)

    def _read_definitions(self, database: sqlite3.Connection) -> None:
        query = (
            "SELECT encoding, CAST(encoded_message_definition AS BLOB) FROM message_definitions "
            "WHERE topic_type = ?"
        )
        with suppress(sqlite3.DatabaseError):  # Humble's bags have no such table.
            for topic in self.topics.values():
                for encoding, definition in database.execute(query, (topic.type,)):
                    topic.schema = str(encoding), definition or b""
                    if encoding == "ros2msg":
                        topic.definition = definition or b""

    def _read_qos(self, database: sqlite3.Connection) -> None:
        with suppress(sqlite3.DatabaseError):  # Bags from before Foxy have no such column.
            for number, qos in database.execute("SELECT id, offered_qos_profiles FROM topics"):
                if number in self._names:
                    self.topics[self._names[number]].qos = str(qos or "")

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._uri, uri=True)
        # Without this, SQLite refuses a file shorter than its header says. It writes nothing.
        database.execute("PRAGMA writable_schema = ON")
        return database

    def _rows(self, columns: str, numbers: Collection[int]) -> Iterator[Any]:
        """One query a row, stepping ever further past rows that can't be read."""
        among = ", ".join(str(int(number)) for number in numbers)
        query = f"SELECT id, {columns} FROM messages WHERE id > ? AND topic_id IN ({among})"
        query += " ORDER BY id LIMIT 1"
        last, skip = -1, 1
        with closing(self._connect()) as database:
            while skip < _MAX_SKIP:
                try:
                    row = database.execute(query, (last,)).fetchone()
                except sqlite3.DatabaseError:
                    self.damage = "is cut off or damaged"
                    last, skip = last + skip, 2 * skip
                    continue
                if row is None:
                    return
                last, skip = row[0], 1
                yield row
