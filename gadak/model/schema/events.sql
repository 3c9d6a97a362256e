-- Every Eiffel event that was ingested, whether or not a rule uses it.
CREATE TABLE events (
    seq         INTEGER PRIMARY KEY,  -- rises in the order of arrival
    id          TEXT NOT NULL UNIQUE, -- `meta.id`
    type        TEXT NOT NULL,        -- `meta.type`, such as `EiffelArtifactCreatedEvent`
    at          TEXT NOT NULL,        -- `meta.time`
    received_at TEXT NOT NULL,        -- when it was ingested
    name        TEXT,                 -- an artifact's identity, a confidence level's name or a defined issue's key
    value       TEXT,                 -- a confidence level's value, or a link to a defined issue
    raw         TEXT NOT NULL         -- the event's JSON
);

-- Links between events. They point to what came before.
CREATE TABLE event_links (
    event_id TEXT NOT NULL, -- id in `events`
    type     TEXT NOT NULL, -- such as `COMPOSITION`
    target   TEXT NOT NULL, -- another event's id; it need not have arrived
    holds    TEXT,          -- `part` or `ancestor` if the event contains its target; else NULL
    PRIMARY KEY (event_id, type, target)
) WITHOUT ROWID;
CREATE INDEX event_links_by_target ON event_links (target, type, holds);

-- The objects that rules made of events. Each is also in `items`, where `key` is its id.
CREATE TABLE aggregates (
    id         TEXT PRIMARY KEY, -- the object's `_id`
    event_id   TEXT NOT NULL,    -- the event that began it
    updated_at TEXT NOT NULL,    -- the time of the latest event in it
    body       TEXT NOT NULL     -- the object's JSON
);
CREATE INDEX aggregates_by_event ON aggregates (event_id);

-- One row per build, from the events themselves.
CREATE VIEW artifacts AS
SELECT
    artifact_id AS artifact_id,             -- the id of its ArtifactCreated event
    identity AS identity,                   -- such as `pkg:maven/com.example/shop@1.1.0`
    built_at AS built_at,                   -- the time of that event
    confidence_levels AS confidence_levels, -- JSON object: the latest value of each name
    CAST((SELECT min(coalesce(value, '') = 'SUCCESS') FROM json_each(confidence_levels)) AS INTEGER) AS passed -- 1 if all of them are `SUCCESS`, else 0; NULL if it has none
FROM (
    SELECT a.id AS artifact_id, a.name AS identity, a.at AS built_at, (
        SELECT json_group_object(name, value) FROM (
            SELECT c.name, c.value, max(c.at || c.id)
            FROM event_links l CROSS JOIN events c
            WHERE c.id = l.event_id AND l.target = a.id AND l.type = 'SUBJECT'
              AND c.type = 'EiffelConfidenceLevelModifiedEvent' AND c.name IS NOT NULL
            GROUP BY c.name)) confidence_levels
    FROM events a WHERE a.type = 'EiffelArtifactCreatedEvent');

-- What events say of issues, in the old and the new form alike.
CREATE VIEW issue_claims AS
SELECT
    coalesce((SELECT i.key FROM issue_keys k CROSS JOIN items i
              WHERE i.id = k.item_id AND k.key = coalesce(c.issue_key, d.name)),
             c.issue_key, d.name) AS issue_key,   -- today's key; the issue need not be in the mirror
    coalesce(c.issue_key, d.name) AS written_key, -- the key in the event
    coalesce(c.url, d.value) AS url,              -- a link to the issue
    c.claim AS claim,                             -- `resolved`, `partial`, `removed` or `verified`
    c.subject_id AS subject_id,                   -- the change, or what the issue was verified in
    c.event_id AS event_id,                       -- the event that says so
    (SELECT e.at FROM events e WHERE e.id = c.event_id) AS at -- its time
FROM event_claims c
LEFT JOIN events d ON d.id = c.definition_id AND d.type = 'EiffelIssueDefinedEvent'
WHERE coalesce(c.issue_key, d.name) IS NOT NULL;

-- Each issue with every build that contains it. It is worked out an issue at a time, so filter on `issue_key`.
CREATE VIEW issue_artifacts AS
SELECT
    claimed.issue_key AS issue_key,           -- today's key; the issue need not be in the mirror
    a.artifact_id AS artifact_id,             -- as in `artifacts`
    a.identity AS identity,                   -- as in `artifacts`
    a.built_at AS built_at,                   -- as in `artifacts`
    a.confidence_levels AS confidence_levels, -- as in `artifacts`
    a.passed AS passed,                       -- as in `artifacts`
    trim(holder.value, '"') AS claim          -- the latest in this build: `resolved`, `partial` or `verified`
/* Stored, these rows would grow with issues times builds. The walk is an argument of json_each
   because only there does a filter on the key come before it. DuckDB leaves quotes around a value. */
FROM (SELECT issue_key, json_group_array(json_array(subject_id, claim, c.at || event_id)) claims
      FROM issue_claims c GROUP BY issue_key) claimed
CROSS JOIN json_each((
    WITH RECURSIVE holding (id, claim, turn) AS (
        SELECT value ->> 0, value ->> 1, value ->> 2
        FROM json_each(claimed.claims)
        UNION
        SELECT l.event_id, claim, turn FROM holding CROSS JOIN event_links l
        WHERE l.target = holding.id AND l.holds IS NOT NULL)
    SELECT json_group_object(id, claim)
    FROM (SELECT id, claim, row_number() OVER (PARTITION BY id ORDER BY turn DESC) AS place FROM holding)
    WHERE place = 1 AND claim != 'removed')) holder
CROSS JOIN artifacts a
WHERE a.artifact_id = holder.key;

-- Internal: the rows behind `issue_claims`, as each event has them.
CREATE TABLE event_claims (
    event_id      TEXT NOT NULL,    -- id in `events`
    position      INTEGER NOT NULL, -- place among that event's claims, from 0
    subject_id    TEXT NOT NULL,    -- as in `issue_claims`
    claim         TEXT NOT NULL,    -- as in `issue_claims`
    issue_key     TEXT,             -- in the old form, the key
    url           TEXT,             -- in the old form, a link to the issue
    definition_id TEXT,             -- in the new form, the IssueDefined event
    PRIMARY KEY (event_id, position)
) WITHOUT ROWID;
CREATE INDEX event_claims_by_subject ON event_claims (subject_id);

-- Internal: the values by which the rules look for objects.
CREATE TABLE aggregate_terms (
    term         TEXT NOT NULL, -- `path=value`
    aggregate_id TEXT NOT NULL, -- an object that has or had it
    PRIMARY KEY (term, aggregate_id)
) WITHOUT ROWID;

-- Internal: events whose object has not come, once for each id that they name.
CREATE TABLE event_waits (
    term     TEXT NOT NULL,    -- what the object will have in `aggregate_terms`
    seq      INTEGER NOT NULL, -- as in `events`
    target   TEXT NOT NULL,    -- the id that it waits for
    event_id TEXT NOT NULL,    -- its own id
    since    TEXT NOT NULL,    -- when it was ingested
    expired  INTEGER NOT NULL, -- 1 once it has waited too long
    PRIMARY KEY (term, seq)
) WITHOUT ROWID;

-- Internal: the rules in force. One row, from the first ingest on.
CREATE TABLE event_state (
    id            INTEGER PRIMARY KEY, -- always 1
    rules_name    TEXT NOT NULL,       -- the file that they came from, or `default`
    rules         TEXT NOT NULL,       -- their JSON
    aggregated_to INTEGER NOT NULL     -- the last `events.seq` that they were applied to
);
