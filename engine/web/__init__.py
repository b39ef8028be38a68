"""The web map and its JSON API."""

DEFAULT_PORT = 8642
STREET_TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
