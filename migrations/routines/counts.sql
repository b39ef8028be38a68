-- Each trigger passes 1 for the rows that a statement leaves and -1 for those that it replaces.
CREATE OR REPLACE FUNCTION damagemap.count_posts() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO damagemap.post_counts AS stored
    SELECT event, location_method, unplaced_address IS NOT NULL, count(*) * TG_ARGV[0]::integer
    FROM touched GROUP BY 1, 2, 3
    ON CONFLICT ON CONSTRAINT post_counts_key DO UPDATE SET posts = stored.posts + excluded.posts;
    DELETE FROM damagemap.post_counts WHERE posts = 0;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION damagemap.count_outcomes() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO damagemap.outcome_counts AS stored
    SELECT event_id, status, review, language, hazards, damage_types,
           count(*) * TG_ARGV[0]::integer, max(merged_at)
    FROM touched GROUP BY 1, 2, 3, 4, 5, 6
    ON CONFLICT ON CONSTRAINT outcome_counts_key DO UPDATE
    SET posts = stored.posts + excluded.posts,
        merged_at = greatest(stored.merged_at, excluded.merged_at);
    DELETE FROM damagemap.outcome_counts WHERE posts = 0;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER count_added AFTER INSERT ON damagemap.posts
REFERENCING NEW TABLE AS touched EXECUTE FUNCTION damagemap.count_posts(1);
CREATE OR REPLACE TRIGGER count_new AFTER UPDATE ON damagemap.posts
REFERENCING NEW TABLE AS touched EXECUTE FUNCTION damagemap.count_posts(1);
CREATE OR REPLACE TRIGGER count_old AFTER UPDATE ON damagemap.posts
REFERENCING OLD TABLE AS touched EXECUTE FUNCTION damagemap.count_posts('-1');
CREATE OR REPLACE TRIGGER count_deleted AFTER DELETE ON damagemap.posts
REFERENCING OLD TABLE AS touched EXECUTE FUNCTION damagemap.count_posts('-1');

CREATE OR REPLACE TRIGGER count_added AFTER INSERT ON damagemap.outcomes
REFERENCING NEW TABLE AS touched EXECUTE FUNCTION damagemap.count_outcomes(1);
CREATE OR REPLACE TRIGGER count_new AFTER UPDATE ON damagemap.outcomes
REFERENCING NEW TABLE AS touched EXECUTE FUNCTION damagemap.count_outcomes(1);
CREATE OR REPLACE TRIGGER count_old AFTER UPDATE ON damagemap.outcomes
REFERENCING OLD TABLE AS touched EXECUTE FUNCTION damagemap.count_outcomes('-1');
CREATE OR REPLACE TRIGGER count_deleted AFTER DELETE ON damagemap.outcomes
REFERENCING OLD TABLE AS touched EXECUTE FUNCTION damagemap.count_outcomes('-1');
