from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from nel_cli import examples as gold
from nel_cli.broker import connected
from nel_cli.display import show
from nel_cli.index import DEFAULT_DATABASE, Database, Examples, examples_file, opened_index
from nel_cli.kb_edits import Author, Editor, State, check_feed
from nel_cli.terminal import errors, printable
from nel_core import NelError
from nel_core.cluster.clusters import Clusters
from nel_core.cluster.profile import Cluster
from nel_core.kb.edits.format import Merge, Promote, encode
from nel_core.messages.events import NIL
from nel_core.publish import announce
from nel_core.publish.erasure import Names, distinctive
from nel_core.publish.scrubbing import erase_now
from nel_core.publish.stores import InUse, Store
from nel_core.state import Transaction
from nel_index.queries import Queries

if TYPE_CHECKING:
    from streams.connection import Connection


@connected
def forget(
    nil_id: Annotated[str, typer.Argument(help="A cluster's id, from an event.", metavar="NIL_ID")],
    state: State = None,
    db: Database = DEFAULT_DATABASE,
    examples: Examples = None,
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
    editor = Editor(connection, state, author=author)
    cluster, namesakes, is_erased = _look_up(nil_id, state, connection)
    nil_id = cluster.id if cluster else nil_id
    _require_unpromoted(nil_id, editor)
    names = {name for evidence in cluster.evidence for name in evidence.names} | {cluster.name} if cluster else set()
    with ExitStack() as opened:
        index = opened.enter_context(opened_index(db, examples)) if db.exists() else None
        if not (cluster or is_erased or (index and Queries(index).entity(nil_id))):
            raise NelError(f"the feed has no cluster {nil_id}; if it has expired, name an index that has it with --db")
        edit = editor.draft("forget", nil_id=nil_id)
        gold.erase(
            examples_file(db, examples), names, [each.article_id for each in cluster.evidence] if cluster else []
        )
        editor.submit([edit])
        event = announce.erased(nil_id, edit.time)
        if index:
            with index.db:
                index.apply(msgspec.json.encode(event))
    _say(
        _erase_from(state, nil_id)
        if state
        else "Sent to the workers. `publish` logs when its state holds no more of it."
    )
    _say(f"Erased from the index {db}." if index else f"There is no index at {db}. Any other is erased by this event.")
    if namesakes:
        _say(f"Other clusters have this name, and stay unless you forget them too: {', '.join(namesakes)}")
    named = Names(distinctive(names))
    if naming := [entry.edit.id for entry in editor.kb.entries if named.are_in(encode(entry.edit).decode())]:
        _say(f"The log of edits is kept for ever, and these hold the name: {', '.join(naming)}")
    show(event)


def _look_up(
    nil_id: str, state: Path | None, connection: "Connection | None"
) -> tuple[Cluster | None, list[str], bool]:
    """The cluster, the ids of its namesakes, and whether it has been erased already."""
    if connection:
        from streams.inspection import copy_of_state

        store = copy_of_state(connection, lambda key, _: key.startswith(("cluster/", "name/")))
    else:
        store = Store(state, read_only=True)
    with closing(store):
        clusters = Clusters(Transaction(store))
        cluster = clusters.get(nil_id)
        namesakes = [other.id for other in clusters.named(cluster.name) if other.id != cluster.id] if cluster else []
        return cluster, namesakes, clusters.is_erased(nil_id)


def _require_unpromoted(nil_id: str, editor: Editor) -> None:
    for edit in (entry.edit for entry in editor.kb.entries if not entry.undone):
        promoted = isinstance(edit, Merge) and edit.entity_id == nil_id and not edit.into.startswith(NIL)
        if promoted or (isinstance(edit, Promote) and edit.nil_id == nil_id):
            raise NelError(f"an editor has made {nil_id} an entity of the KB; first run `nel kb undo {edit.id}`")


def _erase_from(state: Path, nil_id: str) -> str:
    try:
        with closing(Store(state)) as store:
            erase_now(store, nil_id)
    except InUse:
        return f"A linker has {state} open, and will erase it there before its next article."
    return f"Erased from {state}."


def _say(message: str) -> None:
    errors.print(printable(message))
