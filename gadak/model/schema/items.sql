-- One row for anything that can be searched, whatever its source.
CREATE TABLE items (
    rowid       INTEGER PRIMARY KEY,  -- joins `items_fts`; declared, so VACUUM keeps it
    id          TEXT NOT NULL UNIQUE, -- source and id, as in `jira:10001`; `item_id` elsewhere
    source_id   TEXT NOT NULL,        -- the source that wrote the row, such as `jira`
    kind        TEXT NOT NULL,        -- `issue`, `page`, `dashboard` or `aggregate`
    external_id TEXT NOT NULL,        -- the id at the source; it never changes
    key         TEXT NOT NULL,        -- the name that people use, such as `NMB-12`; it can change
    title       TEXT NOT NULL,        -- an issue's summary, or a page's title
    author      TEXT,                 -- display name; an issue's creator, else its reporter
    author_id   TEXT,                 -- the author's id in `users`
    url         TEXT,                 -- where to open it in a browser
    created_at  TEXT NOT NULL,        -- when it was created
    updated_at  TEXT NOT NULL,        -- when the source says it last changed
    synced_at   TEXT NOT NULL,        -- when it was last fetched
    revision    TEXT NOT NULL,        -- what a sync compares to see that it changed
    body_text   TEXT NOT NULL,        -- the description as plain text, then any `body_fields`
    link_urls   TEXT NOT NULL         -- JSON array: link targets that `body_text` does not show
);
CREATE INDEX items_by_source ON items (source_id);
CREATE INDEX items_by_key ON items (key);

-- Every comment that the account may see.
CREATE TABLE comments (
    item_id          TEXT NOT NULL REFERENCES items (id), -- what it comments on
    id               TEXT NOT NULL, -- the id at the source
    author           TEXT,          -- display name; NULL if anonymous
    author_id        TEXT,          -- id in `users`
    created_at       TEXT NOT NULL, -- when it was written
    updated_at       TEXT NOT NULL, -- when it was last edited
    visibility_type  TEXT,          -- `role` or `group` if restricted, NULL if not; `unknown` if a CSV file left that out
    visibility_value TEXT,          -- which role or group
    jsd_public       INTEGER,       -- 0 for an internal service-desk note; NULL if the site does not say
    body_text        TEXT NOT NULL, -- plain text
    link_urls        TEXT NOT NULL, -- JSON array: link targets that `body_text` does not show
    PRIMARY KEY (item_id, id)
);

-- What an item's body and comments refer to. Join `items` on kind and key.
CREATE TABLE item_refs (
    item_id     TEXT NOT NULL REFERENCES items (id), -- the item that refers
    target_kind TEXT NOT NULL, -- an `items.kind`
    target_key  TEXT NOT NULL, -- today's key of the target, which need not be in the mirror
    via         TEXT NOT NULL, -- `url` for a link, `text` for a bare key
    PRIMARY KEY (item_id, target_kind, target_key)
) WITHOUT ROWID;
CREATE INDEX item_refs_by_target ON item_refs (target_key);

-- Full-text index of `items`, by `rowid`: stemmed, and blind to case and accents.
CREATE VIRTUAL TABLE items_fts USING fts5 (
    title,        -- `items.title`
    body,         -- `items.body_text`
    comments,     -- all of the item's comments
    title_cjk,    -- the title's Chinese, Japanese and Korean text as pairs of characters
    body_cjk,     -- the same for the body
    comments_cjk, -- the same for the comments
    /* Datasette finds the index of a table by these words: content="items" */
    content = 'item_texts', content_rowid = 'rowid',
    tokenize = 'porter unicode61 remove_diacritics 2'
);

-- Internal: whatever looks like a reference, as written. `item_refs` holds those that count.
CREATE TABLE mentions (
    item_id     TEXT NOT NULL, -- the item that refers
    target_kind TEXT NOT NULL, -- an `items.kind`
    target_key  TEXT NOT NULL, -- as written
    via         TEXT NOT NULL, -- `url` or `text`
    PRIMARY KEY (item_id, target_kind, target_key)
) WITHOUT ROWID;
CREATE INDEX mentions_by_target ON mentions (target_key);

-- Internal: the `_cjk` columns of `items_fts`, for the items that have such text.
CREATE TABLE item_bigrams (
    item_id  TEXT PRIMARY KEY, -- the item
    title    TEXT NOT NULL,    -- from its title
    body     TEXT NOT NULL,    -- from its body
    comments TEXT NOT NULL     -- from its comments
);

-- Internal: what a search multiplies an item's text score by. No row means log10(2), as for no views.
CREATE TABLE item_weights (
    item_rowid INTEGER PRIMARY KEY, -- its `items.rowid`
    weight     REAL NOT NULL        -- above 0; a greater one ranks higher
);

-- Internal: the text behind `items_fts`, which stores none of its own.
CREATE VIEW item_texts AS
SELECT
    items.rowid AS rowid,      -- as in `items`
    items.title AS title,      -- as in `items_fts`
    items.body_text AS body,   -- as in `items_fts`
    (SELECT group_concat(body_text, "char"(10)) /* quoted, or DuckDB reads it as a type */
     FROM (SELECT body_text FROM comments WHERE item_id = items.id ORDER BY id)) AS comments, -- as in `items_fts`
    b.title AS title_cjk,      -- as in `items_fts`
    b.body AS body_cjk,        -- as in `items_fts`
    b.comments AS comments_cjk -- as in `items_fts`
FROM items LEFT JOIN item_bigrams b ON b.item_id = items.id;
