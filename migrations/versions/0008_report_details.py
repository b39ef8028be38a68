"""Each report's language, water depth, FEMA grade and named places."""

from alembic import op

revision = "0008"
down_revision = "0007"

DETAILS = "ADD language text, ADD water_depth_m float8, ADD fema_grade text"
PLACES = "ADD locality text, ADD county text, ADD state text, ADD country text"


def upgrade() -> None:
    op.execute(f"""
        ALTER TABLE damagemap.analyzers ADD languages text[];
        ALTER TABLE damagemap.analyses ADD language text;
        ALTER TABLE damagemap.findings ADD water_depth_m float8;
        ALTER TABLE damagemap.posts {PLACES};
        ALTER TABLE damagemap.outcomes {DETAILS};
        ALTER TABLE damagemap.damage_reports {DETAILS}, {PLACES};
        UPDATE damagemap.outcomes o SET fema_grade = r.fema_grade FROM damagemap.reviews r
        WHERE r.post_id = o.post_id AND r.fema_grade IS NOT NULL AND o.status = 'damage';
        UPDATE damagemap.damage_reports d SET fema_grade = r.fema_grade FROM damagemap.reviews r
        WHERE r.post_id = d.id AND r.fema_grade IS NOT NULL
    """)
