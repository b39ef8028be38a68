"""The API of posts: queues, searches, evidence and reviews."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from damagemap.models.record import Text

from ..queries.claims import ClaimRequest, claim_first
from ..queries.evidence import PostDetails, photo_jpeg, post_details
from ..queries.post_lists import Listing, Row, list_posts, open_calls
from ..queries.reviews import Name, Review, Signature, save_review, undo_change
from ..queries.search import Found, Search, index_batch, search_photos, search_texts
from .state import Id, State

router = APIRouter(prefix="/api", tags=["posts"])


class SignedReview(Signature, Review):
    """A field that is left out stays as it was. Null hands that part back to the models."""


class Undo(Signature):
    undoes: Name = Field(description="The `key` of one of the reviewer's own changes.")


@router.get("/posts")
def read_posts(site: State, listing: Annotated[Listing, Query()]) -> list[Row]:
    """A page of a queue: calls for help first, then first-hand, severe and likely reports."""
    return site.ask_filtered(list_posts, listing)


@router.get("/calls")
def read_calls(site: State, event: Text) -> list[int]:
    """The ids of the calls for help that are still open."""
    return site.ask(open_calls, site.event(event).name)


@router.get("/search/texts")
def find_texts(site: State, search: Annotated[Search, Query()]) -> Found:
    """Posts with a word that starts with each word of `q`, the last stored first."""
    event = site.check(search).name
    site.upkeep.note_viewed(event)
    index_batch(site.engine.database, event)
    return site.ask(search_texts, search)


@router.get("/search/photos")
def find_photos(site: State, search: Annotated[Search, Query()]) -> Found:
    """Reports whose photos best fit the description `q`."""
    site.check(search)
    return site.ask(search_photos, search, site.embed(search.q))


@router.get("/posts/{post_id}")
def read_post(site: State, post_id: Id) -> PostDetails:
    """A post with its photos, evidence, review and history."""
    return site.ask(post_details, post_id)


@router.patch("/posts/{post_id}/review")
def change_review(site: State, post_id: Id, changes: SignedReview) -> PostDetails:
    """Give or change a verdict. A hazard, severity or grade also confirms the report."""
    save_review(site.engine.database, post_id, changes, changes)
    return site.ask(post_details, post_id)


@router.post("/posts/{post_id}/review/undo")
def undo_review(site: State, post_id: Id, undo: Undo) -> PostDetails:
    """Take back one change. The answer is 409 if a later one builds on it."""
    undo_change(site.engine.database, post_id, undo.undoes, undo)
    return site.ask(post_details, post_id)


@router.post("/claims")
def claim_post(site: State, request: ClaimRequest) -> PostDetails | None:
    """Take the first candidate that no other reviewer has open, for three minutes."""
    post_id = claim_first(site.engine.database, request)
    return None if post_id is None else site.ask(post_details, post_id)


@router.get("/photos/{photo_id}.jpg", response_class=Response)
def read_photo(
    site: State,
    photo_id: Id,
    side: Annotated[int, Query(ge=32, le=2048)] = 900,
    overlay: Annotated[int | None, Query(ge=0, lt=2**63, description="A finding's id.")] = None,
) -> Response:
    """A photo, as JPEG."""
    jpeg = site.ask(photo_jpeg, site.engine.photo_store, photo_id, side, overlay)
    return Response(jpeg, media_type="image/jpeg")
