CREATE OR REPLACE FUNCTION damagemap.forget_clues() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM damagemap.post_clues WHERE post_id = OLD.id;
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER forget_clues
AFTER UPDATE OF text, author_hash, longitude, latitude, platform_place, platform_box
ON damagemap.posts FOR EACH ROW EXECUTE FUNCTION damagemap.forget_clues();
