"""What the linker publishes. These types are the source of `schemas/`."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from nel_core.messages.article import EntityType, Field

SCHEMA = 1
NIL = "nil:"  # how a cluster's id starts


class EntityReference(Struct):
    id: str
    title: str
    wikidata: str | None


class LinkedMention(Struct, omit_defaults=True):
    """A name in the text, by code points. It has either an `entity` or a `nil_id`."""

    field: Field
    start: int
    end: int
    text: str
    type: EntityType
    confidence: float
    entity: EntityReference | None
    nil_id: str | None
    label: str | None = None  # a type of the user's own, which their extractor gave


class NamedEntity(Struct):
    """An entity that the article names, whether in the KB or not."""

    id: str
    name: str
    type: EntityType
    salience: float
    subject: bool
    description: str | None


class ArticleEvent(Struct, kw_only=True, tag_field="type"):
    id: str
    schema: int = SCHEMA
    article_id: str
    version: str | None
    revision: int
    published: datetime
    source: str | None
    url: str | None
    meta: Any


class ArticleLinked(ArticleEvent, kw_only=True, tag="article.linked"):
    headline: str | None
    body: str | None
    mentions: list[LinkedMention]
    entities: list[NamedEntity]
    duplicate_group: str  # the same for near-copies of a story
    kb: str
    model: str


class ArticleSkipped(ArticleEvent, kw_only=True, tag="article.skipped"):
    reason: str


class ArticleRetracted(ArticleEvent, kw_only=True, tag="article.retracted"):
    """The story is killed: drop it and its links."""

    status: Literal["withheld", "canceled"]


class EntityEvent(Struct, kw_only=True, tag_field="type"):
    id: str
    schema: int = SCHEMA
    nil_id: str
    time: datetime  # of the article or the edit that caused it


class EntityEmerged(EntityEvent, kw_only=True, tag="entity.emerged"):
    """Three independent stories have named an entity that the KB lacks."""

    name: str
    entity_type: EntityType
    aliases: list[str]
    description: str | None
    articles: list[str]  # the ids of some that name it


class EntityMerged(EntityEvent, kw_only=True, tag="entity.merged"):
    """Two clusters, or two of the KB's entities, were one: `nil_id` has ended, and its articles belong to `into`."""

    into: str
    name: str


class EntityPromoted(EntityEvent, kw_only=True, tag="entity.promoted"):
    """The KB now has the entity: the articles of `nil_id` belong to it."""

    entity: EntityReference


class EntityRestored(EntityEvent, kw_only=True, tag="entity.restored"):
    """An editor took back a merge or a promotion: `nil_id` stands for itself again."""


Event = (
    ArticleLinked | ArticleSkipped | ArticleRetracted | EntityEmerged | EntityMerged | EntityPromoted | EntityRestored
)
