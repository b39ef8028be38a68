"""The function `reopen_posts`. Any revision installs the current routines."""

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    pass
