"""An index from entities to articles, in SQLite. Events may repeat, and come in any order across the topics.

Three rules make that so. A story keeps its highest revision, and a killed one leaves its revision behind. A link keeps
the id that its event gave, beside the `current` id to which each id's latest merge or promotion leads.
An erased id is remembered, and taken out of every event that has it.
"""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Callable
from datetime import datetime
from typing import Any

from nel_index.erasure import hashed, spells, strip

Event = dict[str, Any]

APPLICATION, FORMAT = 0x4E454C49, 2
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS articles (n INTEGER PRIMARY KEY, id TEXT UNIQUE, revision INT, type, published REAL, event);
CREATE INDEX IF NOT EXISTS latest ON articles (type, published);
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5 (headline, body);  -- its rowid is the article's n
CREATE TABLE IF NOT EXISTS links (article INT, entity TEXT, current TEXT, published REAL, mentions INT, name, type,
    description, wikidata, PRIMARY KEY (article, entity)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_entity ON links (current, published, mentions);
CREATE TABLE IF NOT EXISTS names (entity TEXT, words TEXT, PRIMARY KEY (entity, words)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS emerged (id TEXT PRIMARY KEY, time REAL, name, type, description);
CREATE TABLE IF NOT EXISTS moves (id TEXT PRIMARY KEY, target TEXT, time REAL, type, name, wikidata);
CREATE INDEX IF NOT EXISTS by_target ON moves (target);
CREATE TABLE IF NOT EXISTS seen (move TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS erased (id TEXT PRIMARY KEY, purged INT);
CREATE TABLE IF NOT EXISTS blanked (name BLOB PRIMARY KEY);  -- hashes
CREATE TABLE IF NOT EXISTS offsets (topic TEXT, partition INT, next INT, PRIMARY KEY (topic, partition));
PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT};
COMMIT;
"""


class BadEvent(Exception):
    pass


class Index:
    """For one thread at a time. Its caller commits: `with index.db: index.apply(event)`."""

    def __init__(self, path: str, on_erase: Callable[[set[str], set[str]], None] = lambda *_: None) -> None:
        """`on_erase` is told of an erased entity's names and articles, while they are still known."""
        self._on_erase = on_erase
        self.db = db = sqlite3.connect(path, timeout=30, check_same_thread=False)
        db.row_factory = sqlite3.Row
        found = tuple(db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone())
        if found == (APPLICATION, 1) or not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.executescript("PRAGMA journal_mode = WAL;" + SCHEMA)  # format 1 lacks only tables
        elif found != (APPLICATION, FORMAT):
            raise sqlite3.DatabaseError("it is not an index that this release can read")
        db.execute("PRAGMA synchronous = NORMAL")

    def apply(self, data: bytes) -> None:
        """Raises BadEvent, and the caller must then roll back. A type that it does not know changes nothing."""
        try:
            match event := json.loads(data):
                case {"type": "article.linked" | "article.retracted" | "article.skipped", "schema": 1}:
                    self._revise(event)
                case {"type": "entity.erased", "schema": 1}:
                    self._erase(event["nil_id"])
                case {"nil_id": str(nil_id), "schema": 1} if self._is_erased(nil_id):
                    pass
                case {"type": "entity.merged", "schema": 1} if self._is_erased(event["into"]):
                    self._erase(event["nil_id"])
                case {"type": "entity.emerged", "schema": 1}:
                    facts = _seconds(event["time"]), event["name"], event["entity_type"], event["description"]
                    self.db.execute("REPLACE INTO emerged VALUES (?, ?, ?, ?, ?)", (event["nil_id"], *facts))
                case {"type": "entity.merged", "schema": 1}:
                    self._move(event, event["into"], event["name"])
                case {"type": "entity.promoted", "schema": 1, "entity": entity}:
                    self._move(event, entity["id"], entity["title"], entity["wikidata"])
                case {"type": "entity.restored", "schema": 1}:
                    self._move(event, event["nil_id"])
                case {"type": str(), "schema": 1}:
                    pass
                case _:
                    raise ValueError("it has no `type`, or its `schema` is not 1")
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError, sqlite3.ProgrammingError) as error:
            raise BadEvent(f"not an event: {'it lacks ' * isinstance(error, KeyError)}{error}") from None

    def purge(self) -> None:
        """After an erasure is committed, rewrites the files, whose free pages and word index still hold the name."""
        if pending := self.db.execute("SELECT id FROM erased WHERE NOT purged").fetchall():
            self.db.executescript("INSERT INTO texts (texts) VALUES ('optimize'); VACUUM")
            if not self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()["busy"]:
                with self.db:
                    self.db.executemany("UPDATE erased SET purged = 1 WHERE id = ?", pending)

    def current(self, entity: str) -> str:
        """The id that this one has become. Moves can make a loop until the event that undoes one has come."""
        path: list[str] = []
        while entity not in path:
            path.append(entity)
            (entity,) = self.db.execute("SELECT target FROM moves WHERE id = ?", [entity]).fetchone() or [entity]
        return min(path[path.index(entity) :])

    def stored(self, n: int) -> Event:
        """An article's event, with its text."""
        query = "SELECT event, headline, body FROM articles LEFT JOIN texts ON texts.rowid = n WHERE n = ?"
        event, headline, body = self.db.execute(query, [n]).fetchone()
        return dict(json.loads(event), headline=headline, body=body)

    def _revise(self, event: Event) -> None:
        db, kind, published = self.db, event["type"], _seconds(event["published"])
        old = db.execute("SELECT n, event FROM articles WHERE id = ?", [event["article_id"]]).fetchone()
        if old and _rank(json.loads(old["event"])) > _rank(event):
            return
        erased = {entity["id"] for entity in event.get("entities", ()) if self._is_erased(entity["id"])}
        strip(event, erased, {name for (name,) in db.execute("SELECT name FROM blanked")})
        if old:
            db.execute("DELETE FROM links WHERE article = ?", [old["n"]])
            db.execute("DELETE FROM texts WHERE rowid = ?", [old["n"]])
        text = event.pop("headline", None), event.pop("body", None)
        row = old and old["n"], event["article_id"], int(event["revision"]), kind, published, json.dumps(event)
        n = db.execute("REPLACE INTO articles VALUES (?, ?, ?, ?, ?, ?)", row).lastrowid
        if kind != "article.linked":
            return
        db.execute("INSERT INTO texts (rowid, headline, body) VALUES (?, ?, ?)", (n, *text))
        mentions: dict[str, list[Event]] = {}
        for mention in event["mentions"]:
            mentions.setdefault(named_by(mention), []).append(mention)
        for entity in event["entities"]:
            key, own = entity["id"], mentions[entity["id"]]
            facts = entity["name"], entity["type"], entity["description"], (own[0]["entity"] or {}).get("wikidata")
            link = n, key, self.current(key), published, len(own), *facts
            db.execute("REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", link)
            self._name(key, entity["name"], *(mention["text"] for mention in own))

    def _move(self, event: Event, target: str, name: str | None = None, wikidata: str | None = None) -> None:
        """An id's latest move stands. Its events share a partition, so a new one after an undo is the later."""
        db, entity, rank = self.db, event["nil_id"], (_seconds(event["time"]), event["type"])
        if not db.execute("INSERT OR IGNORE INTO seen VALUES (?)", [event["id"]]).rowcount:
            return
        old = db.execute("SELECT time, type FROM moves WHERE id = ? AND target != id", [entity]).fetchone()
        if old and tuple(old) > rank:
            return
        before = self.current(entity)
        db.execute("REPLACE INTO moves VALUES (?, ?, ?, ?, ?, ?)", (entity, target, *rank, name, wikidata))
        for (moved,) in db.execute("SELECT DISTINCT entity FROM links WHERE current = ?", [before]).fetchall():
            change = self.current(moved), before, moved
            db.execute("UPDATE links SET current = ? WHERE current = ? AND entity = ?", change)
        self._name(target, name or "")

    def _is_erased(self, entity: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM erased WHERE id = ?", [entity]).fetchone())

    def _erase(self, entity: str) -> None:
        if self._is_erased(entity):
            return
        db, names, articles = self.db, set[str](), set[str]()
        merged = "WITH RECURSIVE ids (id) AS (VALUES (?) UNION SELECT moves.id FROM moves JOIN ids ON target = ids.id)"
        ids = {each for (each,) in db.execute(f"{merged} SELECT id FROM ids", [entity])}
        naming = f"{merged} SELECT DISTINCT article FROM links WHERE current = ? AND entity IN ids"
        for (n,) in db.execute(naming, [entity, self.current(entity)]).fetchall():
            names |= strip(event := self.stored(n), ids, set())
            articles.add(event["article_id"])
            self._revise(event)
        for each in ids:
            names.update(words.strip() for (words,) in db.execute("SELECT words FROM names WHERE entity = ?", [each]))
            for table, column in (("names", "entity"), ("emerged", "id"), ("moves", "id")):
                db.execute(f"DELETE FROM {table} WHERE {column} = ?", [each])
            db.execute("REPLACE INTO erased VALUES (?, 0)", [each])
        self._blank(names)
        self._on_erase(names, articles)

    def _blank(self, names: set[str]) -> None:
        """Someone's full names, now and in later events, wherever the linker did not take them for another's."""
        db, full = self.db, {folded(name) for name in names if len(name.split()) > 1}
        if not full:
            return
        turned = {" ".join(name.rsplit(" ", 1)[::-1]) for name in full}
        hashes, phrases = set(map(hashed, full)), " OR ".join(f'"{name}"' for name in full | turned)
        db.executemany("INSERT OR IGNORE INTO blanked VALUES (?)", [[each] for each in hashes])
        found = {n for (n,) in db.execute("SELECT rowid FROM texts WHERE texts MATCH ?", [phrases])}
        for n, fields in db.execute("SELECT n, json_extract(event, '$.source', '$.url', '$.meta') FROM articles"):
            if spells(json.dumps(json.loads(fields), ensure_ascii=False), hashes):
                found.add(n)
        for n in found:
            self._revise(self.stored(n))
        described = db.execute("SELECT id, description FROM emerged WHERE description NOT NULL").fetchall()
        told = [[other] for other, description in described if spells(description, hashes)]
        db.executemany("UPDATE emerged SET description = NULL WHERE id = ?", told)
        unused = "NOT EXISTS (SELECT 1 FROM links WHERE links.entity = names.entity)"  # its stories were all killed
        db.executemany(f"DELETE FROM names WHERE words = ? AND {unused}", [[name] for name in full])

    def _name(self, entity: str, *names: str) -> None:
        self.db.executemany(
            "INSERT OR IGNORE INTO names VALUES (?, ?)", [(entity, folded(name)) for name in set(names)]
        )


def named_by(mention: Event) -> str:
    return str(mention["entity"]["id"] if mention["entity"] else mention["nil_id"])


def folded(name: str) -> str:
    """For search: no case or accents, and a space before each word."""
    plain = re.sub(r"[\u0300-\u036f.]", "", unicodedata.normalize("NFKD", name).casefold())
    return "".join(" " + word for word in re.findall(r"\w+", plain))


def _rank(event: Event) -> tuple[int, bool, bool]:
    """Of one revision a kill wins, and then the copy that an editor has corrected."""
    return event["revision"], event["type"] == "article.retracted", "corrected_by" in event


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
