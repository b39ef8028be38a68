"""A user's hazard. Its caption fits no photo here, so only its training can find one."""

from damagemap.engine import Hazard, hookimpl


class Haze(Hazard):
    name = "haze"
    keywords = ["haze"]
    photos = ["a desert town hidden by yellow dust"]


@hookimpl
def register_hazards():
    return [Haze()]
