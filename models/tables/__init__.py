"""The tables of the `damagemap` schema. Migrations create them; a test keeps the two in step."""

from .analyses import analyses, analyzers, event_analyzers, findings
from .base import SCHEMA, metadata
from .counts import outcome_counts, post_counts
from .events import damage_types, events, hazards, secrets
from .feeds import feed_cursors, watched_files
from .layers import areas, layer_changes, layer_posts, layer_states, layers
from .locating import (
    clue_tallies,
    gazetteer_features,
    gazetteers,
    location_credits,
    post_clues,
    surveys,
)
from .map_indexes import IS_NEAR_MISS, IS_PIN
from .named_places import place_boundaries, place_cells, places
from .photos import discarded_photos, photo_features, photo_links, photos, post_photos
from .posts import handles, posts, purged, rejected_records
from .queue import post_queue, queue_migrations
from .results import damage_reports, outcomes
from .reviews import review_claims, review_history, reviews
from .search import post_words, search_queue
from .sheets import VERSIONED, post_versions, sheets
