-- What several relations share is said once.
DO $$
DECLARE shared record;
BEGIN
    FOR shared IN
        SELECT attrelid::regclass AS relation, attname, meaning
        FROM (VALUES
            ('id', 'The post''s id, which never changes.'),
            ('event', 'The event''s name.'),
            ('source', 'The platform, or the sheet that the post came from.'),
            ('source_id', 'The post''s id at its source, or a hash of the record if it had none.'),
            ('created_at', 'When it was posted.'),
            ('text', 'What the post says.'),
            ('url', 'The post''s address.'),
            ('place_name', 'The place that located it, if a name did.'),
            ('unplaced_address', 'Roads or addresses in its text that could not be placed, as written.'),
            ('location_method', 'The locator that placed it, or review.'),
            ('location_precision', 'exact, street, neighbourhood, town or region. NULL when unlocated.'),
            ('location_radius_m', 'How many metres from geom the true place may be.'),
            ('geom', 'Where it is, in WGS 84. Only a centre when the radius is wide. NULL when unlocated.'),
            ('status', 'The first that applies of damage, pending, failed, unread (in a language that no deciding analyzer reads) and no_damage.'),
            ('hazard', 'The likeliest hazard.'),
            ('hazards', 'All hazards found, comma-separated.'),
            ('severity', 'none, minor or severe. NULL when unknown.'),
            ('damage_types', 'What was damaged, comma-separated.'),
            ('probability', 'The deciding analyzers'' highest probability of damage. NULL for a rule.'),
            ('language', 'The text''s language, as an ISO 639-1 code. NULL when unsure.'),
            ('water_depth_m', 'Metres of flood water, as the text states or else as a photo suggests.'),
            ('fema_grade', 'affected, minor, major or destroyed, when a person has stated it.'),
            ('locality', 'The town or village that it lies in. NULL when its radius is too wide to tell.'),
            ('county', 'Its second-level administrative area.'),
            ('state', 'Its first-level administrative area.'),
            ('country', 'Its country.'),
            ('neighbourhood_key', 'The key in places of its neighbourhood.'),
            ('locality_key', 'The key in places of its locality.'),
            ('county_key', 'The key in places of its county.'),
            ('state_key', 'The key in places of its state.'),
            ('is_named', 'Whether its places are up to date. If not, the next aggregation finds them.'),
            ('kept', 'The cells of the columns that --keep named, as a JSON object.'),
            ('dav', 'The highest Damage Assessment Value among its photos.'),
            ('photo_url', 'Its likeliest damage photo, or else its first: a link or a path.'),
            ('copy_group', 'The same for all near copies of that photo.'),
            ('flags', 'Such as needs_help, second_hand and old_photo, comma-separated.'),
            ('help_status', 'For a call for help: open, passed_on or resolved. NULL for any other post.'),
            ('review', 'A reviewer''s verdict: confirmed or rejected. It overrides the models. Field data has one from the start.')
        ) AS meanings (attname, meaning)
        JOIN pg_attribute USING (attname)
        WHERE attrelid = ANY ('{damagemap.posts, damagemap.post_versions, damagemap.post_findings,
            damagemap.post_results, damagemap.damage_reports,
            damagemap.outcomes, damagemap.failures, damagemap.rejected_records, damagemap.layer_posts,
            damagemap.post_counts, damagemap.outcome_counts}'::regclass[])
    LOOP
        EXECUTE format(
            'COMMENT ON COLUMN %s.%I IS %L', shared.relation, shared.attname, shared.meaning
        );
    END LOOP;
END $$;

COMMENT ON TABLE damagemap.events IS 'One row per disaster that posts are collected for.';
COMMENT ON COLUMN damagemap.events.id IS 'Stays when the event is renamed.';
COMMENT ON COLUMN damagemap.events.plan IS 'A fingerprint of the work that its last run set out to do for each post.';
COMMENT ON COLUMN damagemap.events.hazard_sample IS 'A fingerprint of the posts that observed_hazards was drawn from.';
COMMENT ON COLUMN damagemap.events.name IS 'What other relations call event.';
COMMENT ON COLUMN damagemap.events.box IS 'West, south, east and north, in degrees.';
COMMENT ON COLUMN damagemap.events.area IS 'The box as a shape, split at the antimeridian.';
COMMENT ON COLUMN damagemap.events.starts_at IS 'When it began. Earlier photos are flagged old_photo.';
COMMENT ON COLUMN damagemap.events.ends_at IS 'When it ended.';
COMMENT ON COLUMN damagemap.events.hazards IS 'The hazards that count. Empty means all.';
COMMENT ON COLUMN damagemap.events.observed_hazards IS 'The hazards that its posts name or show. They settle a cause that a photo cannot show.';
COMMENT ON COLUMN damagemap.events.timezone IS 'The zone of its days, and of times written without one.';

COMMENT ON TABLE damagemap.hazards IS 'The kinds of disaster that plugins have declared.';
COMMENT ON COLUMN damagemap.hazards.name IS 'What other relations call hazard.';
COMMENT ON COLUMN damagemap.hazards.colour IS 'On maps, as #rrggbb.';

COMMENT ON TABLE damagemap.damage_types IS 'The kinds of damage that analyzers have found.';
COMMENT ON COLUMN damagemap.damage_types.name IS 'What other relations call damage_type.';

COMMENT ON COLUMN damagemap.events.analyzers IS 'Those that the user last named for it.';
COMMENT ON COLUMN damagemap.events.profile IS 'The set of analyzers that the user last named for it.';
COMMENT ON COLUMN damagemap.events.zoneless IS 'Which of starts_at and ends_at were given without a zone.';
COMMENT ON COLUMN damagemap.events.purge_scope IS 'Stands for the event in the hashes of purged posts.';

COMMENT ON VIEW damagemap.post_findings IS 'One row per finding of an event''s analyzers, beside its post. Exported as findings.';
COMMENT ON COLUMN damagemap.post_findings.id IS 'A row number, which changes as findings do.';
COMMENT ON COLUMN damagemap.post_findings.post_id IS 'The id in posts.';
COMMENT ON COLUMN damagemap.post_findings.photo_url IS 'The photo that it is about. NULL for the text.';
COMMENT ON COLUMN damagemap.post_findings.analyzer IS 'The analyzer''s name.';
COMMENT ON COLUMN damagemap.post_findings.decides IS '1 if the analyzer decides, and 0 if it only adds evidence.';
COMMENT ON COLUMN damagemap.post_findings.damage_type IS 'What was damaged.';
COMMENT ON COLUMN damagemap.post_findings.probability IS 'The analyzer''s probability of damage.';
COMMENT ON COLUMN damagemap.post_findings.evidence IS 'What the analyzer went by, as a JSON object.';

COMMENT ON TABLE damagemap.post_versions IS 'What rows of sheets said before they were corrected or withdrawn.';
COMMENT ON COLUMN damagemap.post_versions.id IS 'Rises with each change.';
COMMENT ON COLUMN damagemap.post_versions.post_id IS 'The id in posts, which a withdrawn row no longer has.';
COMMENT ON COLUMN damagemap.post_versions.change IS 'updated or withdrawn.';
COMMENT ON COLUMN damagemap.post_versions.changed_at IS 'When this version ended.';
COMMENT ON COLUMN damagemap.post_versions.photos IS 'Its photos'' links or paths.';
COMMENT ON COLUMN damagemap.post_versions.review IS 'A withdrawn row''s review, which it gets back if it returns.';
COMMENT ON COLUMN damagemap.post_versions.review_history IS 'Its rows of review_history, which return with the review.';
DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY '{sheet_id, digest, author_hash, longitude, latitude, platform_place,
                            own_severity, own_grade, photo_sha256}'::text[]
    LOOP
        EXECUTE format('COMMENT ON COLUMN damagemap.post_versions.%I IS ''As in posts.''', name);
    END LOOP;
END $$;

COMMENT ON TABLE damagemap.posts IS 'One row per post of an event, located or not.';
COMMENT ON COLUMN damagemap.posts.digest IS 'A hash of the content of a sheet''s row. NULL for a platform''s post.';
COMMENT ON COLUMN damagemap.posts.sheet_id IS 'The same for the rows of one sheet, in whichever of its versions they came.';
COMMENT ON COLUMN damagemap.posts.photo_sha256 IS 'Set for a photo that is a post of its own.';
COMMENT ON COLUMN damagemap.posts.revision IS 'How often its source has changed it.';
COMMENT ON COLUMN damagemap.posts.edited_at IS 'When its author last edited it on its platform.';
COMMENT ON COLUMN damagemap.posts.local_time IS 'Its time as written, if that had no zone.';
COMMENT ON COLUMN damagemap.posts.at_scene IS 'Whether its coordinates mark the scene, and not the sender.';
COMMENT ON COLUMN damagemap.posts.trusted IS 'Whether it is field data, whose own severity and grade stand.';
COMMENT ON COLUMN damagemap.posts.own_severity IS 'As the source gave it.';
COMMENT ON COLUMN damagemap.posts.own_grade IS 'The FEMA grade, as the source gave it.';
COMMENT ON COLUMN damagemap.posts.author_hash IS 'A keyed hash of the author. The handle is not stored.';
COMMENT ON COLUMN damagemap.posts.longitude IS 'As the source gave it.';
COMMENT ON COLUMN damagemap.posts.latitude IS 'As the source gave it.';
COMMENT ON COLUMN damagemap.posts.accuracy_m IS 'The accuracy that the source gave for its coordinates.';
COMMENT ON COLUMN damagemap.posts.platform_place IS 'The name of the place that the platform attached.';
COMMENT ON COLUMN damagemap.posts.platform_box IS 'That place''s west, south, east and north.';

COMMENT ON VIEW damagemap.post_results IS 'Every post with the merge of its findings and its review.';

COMMENT ON TABLE damagemap.damage_reports IS 'The posts that report damage, located or not. Leads, until a reviewer confirms them.';

COMMENT ON TABLE damagemap.outcomes IS 'The stored merge behind post_results. A post without a row is pending.';
COMMENT ON COLUMN damagemap.outcomes.post_id IS 'The id in posts.';
COMMENT ON COLUMN damagemap.outcomes.event_id IS 'The id in events.';
COMMENT ON COLUMN damagemap.outcomes.photo_id IS 'The photo of photo_url.';
COMMENT ON COLUMN damagemap.outcomes.plan IS 'A fingerprint of the work that is finished for the post.';
COMMENT ON COLUMN damagemap.outcomes.located_with IS 'A fingerprint of the locators that have seen it.';
COMMENT ON COLUMN damagemap.outcomes.location_error IS 'Why a locator failed on it.';
COMMENT ON COLUMN damagemap.outcomes.merged_at IS 'When the merge last changed.';

COMMENT ON TABLE damagemap.post_counts IS 'Running counts of each event''s posts, by how they were located.';
COMMENT ON COLUMN damagemap.post_counts.has_unplaced_address IS 'Whether they have an unplaced_address.';
COMMENT ON COLUMN damagemap.post_counts.posts IS 'How many posts are so.';
COMMENT ON TABLE damagemap.outcome_counts IS 'Running counts of each event''s outcomes.';
COMMENT ON COLUMN damagemap.outcome_counts.event_id IS 'The id in events.';
COMMENT ON COLUMN damagemap.outcome_counts.posts IS 'How many posts are so.';
COMMENT ON COLUMN damagemap.outcome_counts.merged_at IS 'When one of them last changed.';

COMMENT ON TABLE damagemap.photos IS 'One row per distinct picture file.';
COMMENT ON COLUMN damagemap.photos.id IS 'Never changes.';
COMMENT ON COLUMN damagemap.photos.sha256 IS 'The hash of its bytes, and its name in the photo store.';
COMMENT ON COLUMN damagemap.photos.copy_group IS 'The same for all its near copies.';
COMMENT ON COLUMN damagemap.photos.perceptual_hashes IS 'What near copies are recognised by.';
COMMENT ON COLUMN damagemap.photos.size_bytes IS 'The size of the stored file.';
COMMENT ON COLUMN damagemap.photos.evicted IS 'Whether the file was removed to keep the store under its limit.';
COMMENT ON COLUMN damagemap.photos.taken_at IS 'The time in its EXIF data.';
COMMENT ON COLUMN damagemap.photos.first_seen_at IS 'The earliest post with it or a near copy, in any event.';
COMMENT ON COLUMN damagemap.photos.accuracy_m IS 'The accuracy of its GPS position.';
COMMENT ON COLUMN damagemap.photos.geom IS 'Its GPS position, in WGS 84.';

COMMENT ON TABLE damagemap.photo_links IS 'One row per distinct link or path to a photo.';
COMMENT ON COLUMN damagemap.photo_links.id IS 'Never changes.';
COMMENT ON COLUMN damagemap.photo_links.link_hash IS 'A hash of the link, which keeps it unique.';
COMMENT ON COLUMN damagemap.photo_links.link IS 'An http(s) address or a path.';
COMMENT ON COLUMN damagemap.photo_links.photo_id IS 'The id in photos. NULL until it is fetched.';
COMMENT ON COLUMN damagemap.photo_links.error IS 'Why it could not be fetched.';
COMMENT ON COLUMN damagemap.photo_links.attempts IS 'How often fetching it has failed.';

COMMENT ON TABLE damagemap.post_photos IS 'Which links a post carries.';
COMMENT ON COLUMN damagemap.post_photos.post_id IS 'The id in posts.';
COMMENT ON COLUMN damagemap.post_photos.position IS 'Its order in the post.';
COMMENT ON COLUMN damagemap.post_photos.link_id IS 'The id in photo_links.';

COMMENT ON TABLE damagemap.analyzers IS 'One row per version of an analyzer that has run.';
COMMENT ON COLUMN damagemap.analyzers.id IS 'Never changes.';
COMMENT ON COLUMN damagemap.analyzers.name IS 'As damagemap plugins lists it.';
COMMENT ON COLUMN damagemap.analyzers.medium IS 'image or text.';
COMMENT ON COLUMN damagemap.analyzers.version IS 'The plugin''s own version.';
COMMENT ON COLUMN damagemap.analyzers.weights_hash IS 'The SHA-256 of its weights.';
COMMENT ON COLUMN damagemap.analyzers.languages IS 'The languages that it reads. NULL for any.';
COMMENT ON COLUMN damagemap.analyzers.fingerprint IS 'Covers its version, weights and settings.';

COMMENT ON TABLE damagemap.event_analyzers IS 'The analyzers of each event''s latest run.';
COMMENT ON COLUMN damagemap.event_analyzers.event IS 'The event''s name.';
COMMENT ON COLUMN damagemap.event_analyzers.analyzer_id IS 'The id in analyzers.';
COMMENT ON COLUMN damagemap.event_analyzers.decides IS 'Whether its findings make reports, or only add evidence.';

COMMENT ON TABLE damagemap.analyses IS 'One row per text or photo and analyzer version.';
COMMENT ON COLUMN damagemap.analyses.post_id IS 'The post whose text was read. NULL for a photo.';
COMMENT ON COLUMN damagemap.analyses.photo_id IS 'The photo that was read. NULL for a text.';
COMMENT ON COLUMN damagemap.analyses.analyzer_id IS 'The id in analyzers.';
COMMENT ON COLUMN damagemap.analyses.status IS 'done or failed.';
COMMENT ON COLUMN damagemap.analyses.error IS 'Why it failed.';
COMMENT ON COLUMN damagemap.analyses.attempts IS 'How often it was tried.';
COMMENT ON COLUMN damagemap.analyses.language IS 'The text''s language. NULL when unsure.';
COMMENT ON COLUMN damagemap.analyses.score IS 'The highest probability of damage, kept even when nothing was found.';
COMMENT ON COLUMN damagemap.analyses.analyzed_at IS 'When it ran.';

COMMENT ON TABLE damagemap.findings IS 'One row per claim that an analyzer makes.';
COMMENT ON COLUMN damagemap.findings.id IS 'Changes when the subject is analyzed again.';
COMMENT ON COLUMN damagemap.findings.post_id IS 'The post whose text it is about. NULL for a photo.';
COMMENT ON COLUMN damagemap.findings.photo_id IS 'The photo that it is about. NULL for a text.';
COMMENT ON COLUMN damagemap.findings.analyzer_id IS 'The id in analyzers, for the version and the weights'' hash.';
COMMENT ON COLUMN damagemap.findings.analyzer IS 'The analyzer''s name.';
COMMENT ON COLUMN damagemap.findings.hazard IS 'The likeliest hazard.';
COMMENT ON COLUMN damagemap.findings.other_hazards IS 'What else could have done this, likeliest first.';
COMMENT ON COLUMN damagemap.findings.damage_type IS 'What was damaged.';
COMMENT ON COLUMN damagemap.findings.severity IS 'none, minor or severe. NULL for damage of unknown severity.';
COMMENT ON COLUMN damagemap.findings.probability IS 'The raw probability of damage. NULL for a rule.';
COMMENT ON COLUMN damagemap.findings.dav IS 'The Damage Assessment Value: the mean of the damage map.';
COMMENT ON COLUMN damagemap.findings.water_depth_m IS 'Metres of flood water, as stated or as it looks.';
COMMENT ON COLUMN damagemap.findings.flags IS 'Such as needs_help and second_hand.';
COMMENT ON COLUMN damagemap.findings.evidence IS 'What the claim rests on, such as the matched words.';
COMMENT ON COLUMN damagemap.findings.heatmap IS 'Where the damage is in the photo, as a greyscale PNG.';

COMMENT ON TABLE damagemap.reviews IS 'Reviewers'' verdicts, which override the models at once. NULL leaves a part to the models.';
COMMENT ON COLUMN damagemap.reviews.post_id IS 'The id in posts and damage_reports.';
COMMENT ON COLUMN damagemap.reviews.verdict IS 'confirmed or rejected.';
COMMENT ON COLUMN damagemap.reviews.hazard IS 'The corrected hazard.';
COMMENT ON COLUMN damagemap.reviews.severity IS 'The corrected severity: minor or severe.';
COMMENT ON COLUMN damagemap.reviews.fema_grade IS 'affected, minor, major or destroyed. Only a reviewer gives one.';
COMMENT ON COLUMN damagemap.reviews.geom IS 'The corrected position, in WGS 84.';
COMMENT ON COLUMN damagemap.reviews.note IS 'The reviewer''s remark.';
COMMENT ON COLUMN damagemap.reviews.reviewer IS 'Who reviewed it: the database role, unless given.';
COMMENT ON COLUMN damagemap.reviews.reviewed_at IS 'When.';
COMMENT ON COLUMN damagemap.reviews.replaced_location IS 'Where the post was before geom moved it.';
COMMENT ON COLUMN damagemap.reviews.help_status IS 'open, passed_on or resolved make the post a call for help; dismissed says that it is none.';

COMMENT ON TABLE damagemap.review_history IS 'Every change to reviews, from the map, the API or SQL.';
COMMENT ON COLUMN damagemap.review_history.id IS 'Rises with each change.';
COMMENT ON COLUMN damagemap.review_history.post_id IS 'The id in posts.';
COMMENT ON COLUMN damagemap.review_history.reviewer IS 'The name given, or else the database role.';
COMMENT ON COLUMN damagemap.review_history.role IS 'The database role that made it.';
COMMENT ON COLUMN damagemap.review_history.changed_at IS 'When.';
COMMENT ON COLUMN damagemap.review_history.fields IS 'The fields that it changed, or stated again.';
COMMENT ON COLUMN damagemap.review_history.before IS 'The review that it replaced.';
COMMENT ON COLUMN damagemap.review_history.after IS 'The review that it left.';
COMMENT ON COLUMN damagemap.review_history.undoes IS 'The id of the change that it took back.';
COMMENT ON COLUMN damagemap.review_history.session IS 'The browser tab or program that sent it.';
COMMENT ON COLUMN damagemap.review_history.key IS 'The sender''s id for it, so that sending it again changes nothing.';

COMMENT ON TABLE damagemap.review_claims IS 'The post that each reviewer has open, which the others'' queues pass over.';
COMMENT ON COLUMN damagemap.review_claims.session IS 'The browser tab.';
COMMENT ON COLUMN damagemap.review_claims.post_id IS 'The id in posts.';
COMMENT ON COLUMN damagemap.review_claims.reviewer IS 'The name given.';
COMMENT ON COLUMN damagemap.review_claims.expires_at IS 'When it lapses.';

COMMENT ON VIEW damagemap.failures IS 'What could not be fetched, analyzed or located, and why.';
COMMENT ON COLUMN damagemap.failures.post_id IS 'The id in posts.';
COMMENT ON COLUMN damagemap.failures.step IS 'fetch, locate, or an analyzer''s name.';
COMMENT ON COLUMN damagemap.failures.link IS 'The photo concerned.';
COMMENT ON COLUMN damagemap.failures.cause IS 'What went wrong.';

COMMENT ON TABLE damagemap.rejected_records IS 'Records of input files that could not be read.';
COMMENT ON COLUMN damagemap.rejected_records.file IS 'The input.';
COMMENT ON COLUMN damagemap.rejected_records.path IS 'Its absolute path.';
COMMENT ON COLUMN damagemap.rejected_records.author_hash IS 'As in posts, if the author could be read.';
COMMENT ON COLUMN damagemap.rejected_records.place IS 'Where in it, such as line 12.';
COMMENT ON COLUMN damagemap.rejected_records.cause IS 'What is wrong with the record.';

COMMENT ON TABLE damagemap.areas IS 'The user''s own areas, such as tracts or postcodes.';
COMMENT ON COLUMN damagemap.areas.id IS 'Stays when the set is loaded again.';
COMMENT ON COLUMN damagemap.areas.area_set IS 'The set that it was loaded with, by default the file''s name.';
COMMENT ON COLUMN damagemap.areas.name IS 'Its name or code.';
COMMENT ON COLUMN damagemap.areas.geom IS 'Its outline, in WGS 84.';

COMMENT ON TABLE damagemap.places IS 'Towns and regions: those around posts, in events'' areas and from area packs.';
COMMENT ON COLUMN damagemap.places.key IS 'Its identity, the same in every database.';
COMMENT ON COLUMN damagemap.places.name IS 'Its name.';
COMMENT ON COLUMN damagemap.places.kind IS 'neighbourhood, locality, county, state or country.';
COMMENT ON COLUMN damagemap.places.population IS 'How many live there. NULL when unknown.';
COMMENT ON COLUMN damagemap.places.radius_m IS 'How many metres it reaches from geom.';
COMMENT ON COLUMN damagemap.places.geom IS 'Its centre, in WGS 84.';
COMMENT ON COLUMN damagemap.places.reach IS 'The box around that circle.';
COMMENT ON COLUMN damagemap.places.locality_key IS 'The locality that its centre lies in.';
COMMENT ON COLUMN damagemap.places.county_key IS 'The county that its centre lies in.';
COMMENT ON COLUMN damagemap.places.state_key IS 'The state that it lies in.';
COMMENT ON COLUMN damagemap.places.country_key IS 'The country that it lies in.';
COMMENT ON COLUMN damagemap.places.gazetteer_id IS 'The area pack that it came with, if any.';

COMMENT ON TABLE damagemap.place_boundaries IS 'The outlines of places, cut into small pieces.';
COMMENT ON COLUMN damagemap.place_boundaries.place_key IS 'The key in places.';
COMMENT ON COLUMN damagemap.place_boundaries.gazetteer_id IS 'The area pack that it came with, if any.';
COMMENT ON COLUMN damagemap.place_boundaries.geom IS 'One piece, in WGS 84.';

COMMENT ON TABLE damagemap.location_credits IS 'Whom to credit for the locations of a method.';
COMMENT ON COLUMN damagemap.location_credits.method IS 'A location_method.';
COMMENT ON COLUMN damagemap.location_credits.credit IS 'What maps and exports must say.';

COMMENT ON TABLE damagemap.gazetteers IS 'The gazetteers and area packs that are loaded. Deleting a row removes its data.';
COMMENT ON COLUMN damagemap.gazetteers.id IS 'What other relations call gazetteer_id.';
COMMENT ON COLUMN damagemap.gazetteers.name IS 'Its name.';
COMMENT ON COLUMN damagemap.gazetteers.features IS 'How many features it has.';
COMMENT ON COLUMN damagemap.gazetteers.digest IS 'A hash of its content.';
COMMENT ON COLUMN damagemap.gazetteers.credits IS 'Whom maps and exports must credit.';
COMMENT ON COLUMN damagemap.gazetteers.area IS 'The box that an area pack was fetched for.';

COMMENT ON TABLE damagemap.gazetteer_features IS 'Streets, landmarks, areas and addresses, one row for each name.';
COMMENT ON COLUMN damagemap.gazetteer_features.id IS 'Changes when its gazetteer is loaded again.';
COMMENT ON COLUMN damagemap.gazetteer_features.gazetteer_id IS 'The id in gazetteers.';
COMMENT ON COLUMN damagemap.gazetteer_features.name IS 'Its name or, for an address, that of its street.';
COMMENT ON COLUMN damagemap.gazetteer_features.kind IS 'street, landmark, area or address.';
COMMENT ON COLUMN damagemap.gazetteer_features.house_number IS 'The number of an address.';
COMMENT ON COLUMN damagemap.gazetteer_features.geom IS 'Its shape, in WGS 84.';
COMMENT ON COLUMN damagemap.gazetteer_features.road_class IS 'major or minor, for a street that the map draws.';

COMMENT ON TABLE damagemap.layers IS 'The tables that aggregators have made.';
COMMENT ON COLUMN damagemap.layers.name IS 'The table''s name, and the aggregator''s.';
COMMENT ON COLUMN damagemap.layers.shape IS 'A hash of its definition. When that changes, the table is made again.';

COMMENT ON TABLE damagemap.layer_posts IS 'A narrow copy of each post as the last refresh saw it, for layers to read.';
COMMENT ON COLUMN damagemap.layer_posts.event_id IS 'The id in events.';
COMMENT ON COLUMN damagemap.layer_posts.author IS 'The same for one author''s posts. Field data and a post without an author are their own.';
COMMENT ON COLUMN damagemap.layer_posts.longitude IS 'Where it was placed.';
COMMENT ON COLUMN damagemap.layer_posts.latitude IS 'Where it was placed.';
COMMENT ON COLUMN damagemap.layer_posts.radius_m IS 'How many metres from there the true place may be.';
COMMENT ON COLUMN damagemap.layer_posts.strip IS 'The latitude in steps of 0.005 degrees, for the index.';
COMMENT ON COLUMN damagemap.layer_posts.is_analyzed IS 'Whether its status is damage or no_damage.';
COMMENT ON COLUMN damagemap.layer_posts.is_report IS 'Whether its status is damage.';
COMMENT ON COLUMN damagemap.layer_posts.is_confirmed IS 'Whether a reviewer confirmed it, or it is field data.';
COMMENT ON COLUMN damagemap.layer_posts.weight IS '1, or 0.25 for an unconfirmed report that is second-hand or an old photo.';
COMMENT ON COLUMN damagemap.layer_posts.repeat_key IS 'The same for reports with one photo or, lacking a photo, one text.';
COMMENT ON COLUMN damagemap.layer_posts.needs_help IS 'True for a call for help that is not resolved.';
COMMENT ON COLUMN damagemap.layer_posts.findings IS 'Of a report: the medium, hazard, damage_type and severity of each finding that counts, as reviewed.';
COMMENT ON COLUMN damagemap.layer_posts.casualties IS 'True if it tells of people killed or injured.';

COMMENT ON TABLE damagemap.layer_states IS 'When each layer last took in an event''s changes.';
COMMENT ON COLUMN damagemap.layer_states.layer IS 'The name in layers.';
COMMENT ON COLUMN damagemap.layer_states.event_id IS 'The id in events.';
COMMENT ON COLUMN damagemap.layer_states.fingerprint IS 'Covers the aggregator, its settings and the event''s.';
COMMENT ON COLUMN damagemap.layer_states.refreshed_at IS 'When.';
