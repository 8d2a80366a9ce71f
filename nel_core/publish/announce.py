"""Builds the events."""

from datetime import datetime
from typing import Any

from msgspec.structs import replace

from nel_core.cluster.profile import Cluster
from nel_core.hashing import digest
from nel_core.messages.document import Document
from nel_core.messages.events import (
    ArticleEvent,
    ArticleLinked,
    ArticleRetracted,
    ArticleSkipped,
    EntityEmerged,
    EntityMerged,
    EntityReference,
    Event,
    LinkedMention,
    NamedEntity,
)
from nel_core.publish.identities import Identified
from nel_core.publish.stories import Version

SAMPLES = 5


def published(document: Document) -> datetime:
    return min(document.article.published or document.receipt.timestamp, document.receipt.timestamp)


def heading(document: Document, version: Version, revision: int) -> dict[str, Any]:
    """The fields of every article event."""
    article = document.article
    return {
        "id": digest(article.id, revision, version.digest),
        "article_id": article.id,
        "version": version.label if version.kill else article.version,
        "revision": revision,
        "published": published(document),
        "source": article.source,
        "url": article.url,
        "meta": article.meta,
    }


def retracted(heading: dict[str, Any], document: Document, secret: bool) -> ArticleRetracted:
    """A kill is never held, so one for a story under embargo leaves out the fields that could give it away."""
    fields: dict[str, Any] = heading | ({"source": None, "url": None, "meta": {}} if secret else {})
    return ArticleRetracted(**fields, status="withheld" if document.article.status == "withheld" else "canceled")


def skipped(heading: dict[str, Any], reason: str) -> ArticleSkipped:
    return ArticleSkipped(**heading, reason=reason)


def linked(heading: dict[str, Any], document: Document, found: Identified, text: bool) -> ArticleLinked:
    mentions: list[LinkedMention] = []
    entities: dict[str, NamedEntity] = {}
    for chain, entity_id, link, confidence, _ in found.identities:
        confidence, salience = float(confidence), float(chain.salience)  # a whole 1 would be replayed as 1.0
        description = next(iter(chain.described("type")), link.description if link else None)
        name, type_ = (link.title, link.type or chain.type) if link else (chain.name, chain.type)
        named = entities.setdefault(
            entity_id, NamedEntity(entity_id, name, type_, salience, chain.subject, description)
        )
        named.description = named.description or description
        entity, nil_id = (EntityReference(link.id, link.title, link.wikidata), None) if link else (None, entity_id)
        for m in chain.mentions:
            if m.reported:
                words = document.text(m.field)[m.start : m.end]
                mentions.append(
                    LinkedMention(m.field, m.start, m.end, words, named.type, confidence, entity, nil_id, chain.label)
                )
    mentions.sort(key=lambda mention: (mention.field == "body", mention.start))
    return ArticleLinked(
        **heading,
        headline=document.article.headline if text else None,
        body=document.article.body if text else None,
        mentions=mentions,
        entities=list(entities.values()),
        duplicate_group=found.group,
        kb=document.kb,
        model=document.model,
    )


def emerged(cluster: Cluster, time: datetime) -> EntityEmerged:
    return EntityEmerged(
        id=digest("emerged", cluster.id),
        nil_id=cluster.id,
        time=time,
        name=cluster.name,
        entity_type=cluster.type,
        aliases=cluster.aliases,
        description=cluster.description,
        articles=cluster.samples[-SAMPLES:],
    )


def merged(ended: str, survivor: Cluster, document: Document) -> EntityMerged:
    return EntityMerged(
        id=digest("merged", ended), nil_id=ended, time=published(document), into=survivor.id, name=survivor.name
    )


def without_text(event: Event) -> Event:
    """For storing: a replayed document brings its text with it. An empty `meta` stays so, as it may be withheld."""
    if not isinstance(event, ArticleEvent):
        return event
    text = {"headline": None, "body": None} if isinstance(event, ArticleLinked) else {}
    return replace(event, meta=event.meta if event.meta == {} else None, **text)


def with_text(event: Event, document: Document, text: bool) -> Event:
    if not isinstance(event, ArticleEvent):
        return event
    article = document.article
    fields = {"headline": article.headline, "body": article.body} if text and isinstance(event, ArticleLinked) else {}
    return replace(event, meta=event.meta if event.meta == {} else article.meta, **fields)
