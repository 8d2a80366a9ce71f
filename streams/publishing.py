"""The agent of the one stateful stage: it keeps the changelog, sends itself ticks, and purges its files."""

import asyncio
import logging
import time
from contextlib import closing

from nel_core import NelError
from nel_core.kb.edits.live import LiveKB
from nel_core.publish import Policy, Publisher
from nel_core.publish.erasure import purging
from streams import clients, metrics, stages, topics
from streams.agents import Site, StageAgent, refusals
from streams.messages import Outgoing
from streams.stages import Record
from streams.state import PARTITION, ROCKSDB, TableState
from streams.upstream import Upstream

TICK_SECONDS = 0.25
PURGE_SECONDS = 1
PATIENCE_SECONDS = 3  # before the log says why an embargo has not ended
REMINDER_SECONDS = 60

log = logging.getLogger(__name__)


class PublishAgent(StageAgent):
    def __init__(self, site: Site, kb: LiveKB, policy: Policy) -> None:
        super().__init__(stages.PUBLISH, site, lambda record: stages.publish(self.publisher, record))
        self._changelog = topics.STATE.name(site.connection)
        changelog = self.app.topic(self._changelog, acks=False, allow_empty=True)
        self.state = TableState(self.app.Table("state", changelog_topic=changelog, options=dict(ROCKSDB)))
        self.app.restore = self.state.restore
        self.publisher: Publisher = Publisher(self.state, kb, policy)
        self._counted_at = -1  # which rebalance
        self._tick_offset = self._read_offset = -1  # of the last tick sent, and of the last record read
        self._upstream = Upstream(site.connection)
        self._cleared = 0.0  # all that was sent before this time has passed the earlier stages
        self._clearing: asyncio.Task[float] | None = None
        self._warn_at = 0.0
        self._kb = kb
        self.app.timer(TICK_SECONDS)(self._tick_if_due)
        self.app.timer(PURGE_SECONDS)(self._purge_if_due)

    @property
    def active(self) -> bool:
        """Whether this is the one worker that publishes. The others wait to take over."""
        return self.joined and any(tp.partition == PARTITION for tp in self.app.consumer.assignment())

    def measure(self) -> None:
        if (active := self.active) and self._counted_at != self.app.rebalancing_count:
            self._counted_at = self.app.rebalancing_count
            self.state.count_clusters()
            if self.state.clusters and self.state.get("format") is None:  # the first key ever written
                log.error("%s has lost its oldest records, so some names will get new ids", self._changelog)
        metrics.PUBLISHING.set(active)
        metrics.CLUSTERS.set(self.state.clusters if active else 0)
        metrics.HELD.set(self.publisher.held if active else 0)
        metrics.STATE_BYTES.set(self.state.size_on_disk() if active else 0)

    def _process(self, record: Record) -> list[Outgoing]:
        if record.partition != PARTITION:
            raise NelError(f"{record.topic}:{record.partition} holds records, but the state is in partition 0")
        self._read_offset = record.offset
        return super()._process(record)

    async def _tick_if_due(self) -> None:
        """One tick at a time, however long the queue that it waits in."""
        if not self.active:
            self._tick_offset = self._read_offset = -1
            return
        self._clear()
        if self._tick_offset <= self._read_offset and self.publisher.is_due(self._cleared):
            self._tick_offset = await self._send([stages.tick(self._cleared)])

    async def _purge_if_due(self) -> None:
        """After an erasure the publisher rewrites its files, and a worker in waiting deletes its stale copy."""
        erasures, rebalances = self._kb.erasures, self.app.rebalancing_count
        if not (self.joined and purging.is_due(self.state.folder, erasures)):
            return
        if not self.active:
            return self.state.discard()
        if self.state.unsaved or self.publisher.is_behind:
            return
        for step in self.state.purging():
            await asyncio.to_thread(step)
            if self.app.rebalancing_count != rebalances:
                return
        purging.note(self.state.folder, erasures)
        log.info("the state holds nothing of its %d erased cluster(s)", erasures)

    def _clear(self) -> None:
        """Follows the earlier stages when an embargo has ended. It never waits, so edits get their ticks meanwhile."""
        if self._clearing is None:
            if self.publisher.has_ended_embargo(after=self._cleared):
                self._clearing = asyncio.create_task(asyncio.to_thread(self._upstream.wait))
                self._warn_at = time.monotonic() + PATIENCE_SECONDS
        elif self._clearing.done():
            self._cleared, self._clearing = self._clearing.result(), None
        elif time.monotonic() > self._warn_at:
            log.warning("holding stories past their embargo, as a kill may be on its way: %s", self._upstream.obstacle)
            self._warn_at = time.monotonic() + REMINDER_SECONDS

    async def _save(self) -> None:
        """A worker that was frozen or cut off may write once more after losing the state to another.
        Both then find records that are not theirs before their own: it stops, and the owner overwrites its keys."""
        expected = self.state.offset + 1
        while self.state.unsaved:
            written = await self._write_changelog()
            if written.start == expected:
                self.state.save(written[-1])
            elif written.start >= 0:  # else the broker had the batch already, and does not say where
                if not await self.app.consumer.is_member():
                    raise NelError("another worker took over the state while this one was stalled")
                log.warning("overwriting what a stalled worker wrote to %s at %d", self._changelog, expected)
                for key in await asyncio.to_thread(self._keys_between, expected, written.start):
                    self.state.rewrite(key)
                expected = written.stop

    async def _write_changelog(self) -> range:
        """Kafka takes a record batch whole or not at all, so within one only each key's last value matters.
        What is too large for one goes write by write: a crash then leaves a prefix, which the publisher mends."""
        batch, changes, writes = self.app.producer.new_batch(topics.MAX_RECORD), self.state.unsaved, self.state.writes
        if all(batch.append(timestamp=None, key=key.encode(), value=value) for key, value in changes.items()):
            with refusals(self._changelog):
                first = await self.app.producer.send_batch(batch, self._changelog, PARTITION)
            return range(first, first + len(changes))
        last = await self._send(Outgoing(topics.STATE, *write) for write in writes)
        return range(last + 1 - len(writes), last + 1)

    def _keys_between(self, start: int, stop: int) -> set[str]:
        with closing(clients.consumer(self._site.connection)) as reader:
            return {r.key.decode() for r in clients.read_span(reader, self._changelog, PARTITION, start, stop)}
