from .sql import BATCH_ROWS as BATCH_ROWS
from .sql import WITNESSES as WITNESSES
from .sql import near_changed as near_changed
from .sql import run as run
from .sql import split_at_antimeridian as split_at_antimeridian
from .sql import stream as stream
