from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from nel_cli import examples as gold
from nel_cli.broker import connected
from nel_cli.display import show
from nel_cli.index import DEFAULT_DATABASE, Database, Examples, examples_file, opened_index
from nel_cli.kb_edits import Author, Editor, State, check_feed
from nel_cli.options import option
from nel_cli.terminal import errors, printable
from nel_core import NelError
from nel_core.kb.edits.format import encode
from nel_core.messages.events import NIL
from nel_core.publish import announce
from nel_core.publish.erasure.dossier import Dossier, dossier
from nel_core.publish.erasure.names import Names, full
from nel_core.publish.erasure.scrubbing import erase_now
from nel_core.publish.stores import InUse, Store
from nel_index.queries import Queries

if TYPE_CHECKING:
    from streams.connection import Connection

MOST_LOOKALIKES = 10


@connected
def forget(
    nil_id: Annotated[str, typer.Argument(help="A cluster's id, from an event.", metavar="NIL_ID")],
    state: State = None,
    db: Database = DEFAULT_DATABASE,
    examples: Examples = None,
    dry_run: Annotated[bool, option("dry-run", "Only say who would be erased.")] = False,
    author: Author = None,
    connection: "Connection | None" = None,
) -> None:
    """Erase a person whom the KB lacks. They go from the state, the index and the examples, and for good."""
    check_feed(state, connection, needed=True)
    if not nil_id.startswith(NIL):
        raise NelError(f"{nil_id!r} is no cluster's id; for an entity in the KB, see `nel kb remove`")
    for given in (db if db != DEFAULT_DATABASE else None, examples):
        if given and not given.is_file():
            raise NelError(f"there is no file {given}")
    editor, found = Editor(connection, state, author=author), _look_up(nil_id, state, connection)
    with opened_index(db, examples) if db.exists() else nullcontext() as index:
        found.names += Queries(index).known_as(found.id) if index else []
        if not (found.names or found.is_erased):
            hint = f"nor has {db}" if index else "if it has expired, name an index that has it with --db"
            raise NelError(f"the feed has no cluster {found.id}; {hint}")
        _describe(found, editor)
        if dry_run:
            return
        edit = editor.draft("forget", nil_id=found.id)
        gold.erase(examples_file(db, examples), found.names, found.articles)
        editor.submit([edit])
        event = announce.erased(found.id, edit.time)
        if index:
            with index.db:
                index.apply(msgspec.json.encode(event))
    _say(_erase_from(state, found.id) if state else "Sent to the workers; `publish` logs when its state is clear.")
    _say(f"Erased from the index {db}." if index else f"There is no index at {db}. Any other is erased by this event.")
    show(event)


def _look_up(nil_id: str, state: Path | None, connection: "Connection | None") -> Dossier:
    if connection:
        from streams.inspection import copy_of_state

        store = copy_of_state(connection, lambda key, value: key.startswith("cluster/") or nil_id.encode() in value)
    else:
        store = Store(state, read_only=True)
    with closing(store):
        return dossier(nil_id, store)


def _describe(found: Dossier, editor: Editor) -> None:
    """Who it is, and what an erasure cannot reach."""
    _say(f"{found.id} " + (f"is {found.names[0]}." if found.names else "has been erased already."))
    if others := [f"{other.name} ({other.id})" for other in found.lookalikes[:MOST_LOOKALIKES]]:
        more = ", and more" * (len(found.lookalikes) > MOST_LOOKALIKES)
        _say(f"These may be the same person, and stay unless you forget them too: {', '.join(others)}{more}")
    if found.promoted:
        _say(f"The KB has them as {found.promoted}. That stays, with its links, until `nel kb remove` and a relink.")
    named = Names(full(found.names))
    if naming := [entry.edit.id for entry in editor.kb.entries if named.are_in(encode(entry.edit).decode())]:
        _say(f"The log of edits is kept for ever, and these hold the name: {', '.join(naming)}")


def _erase_from(state: Path, nil_id: str) -> str:
    try:
        with closing(Store(state)) as store:
            erase_now(store, nil_id)
    except InUse:
        return f"A linker has {state} open, and will erase it there before its next article."
    return f"Erased from {state}."


def _say(message: str) -> None:
    errors.print(printable(message))
