import pytest

from damagemap.engine.places.chooser import Chooser
from damagemap.engine.places.statistics import statistics_in_memory
from damagemap.models import Box, Event, Point, Post
from damagemap.plugins.places import register_locators


@pytest.fixture
def locate():
    """Locates one post with the built-in locators, among other posts of its event."""

    def run(
        text="",
        at=None,
        *,
        box=None,
        others=(),
        photos=(),
        gazetteer=None,
        second_hand=False,
        **fields,
    ):
        point = at and Point(longitude=at[0], latitude=at[1])
        post = Post(source="test", text=text, point=point, **fields)
        posts = [post, *(Post(source="test", text=each) for each in others)]
        event = Event(name="test", box=box and Box.parse(box))
        locators = register_locators()
        conclusions = statistics_in_memory(locators, posts, event)
        return (
            Chooser(event, locators, conclusions, gazetteer)
            .place(post, photos, second_hand)
            .location
        )

    return run
