-- One row per Confluence page. Its title and text are in `items`, where `key` is the page's id.
CREATE TABLE pages (
    item_id   TEXT PRIMARY KEY REFERENCES items (id), -- the page
    space_key TEXT NOT NULL,    -- its space, such as `ENG`; a personal one starts with `~`
    parent_id TEXT,             -- `items.key` of the page above it; NULL at the top
    version   INTEGER NOT NULL, -- rises with each edit, but not with comments
    status    TEXT NOT NULL     -- `current` or `archived`
) WITHOUT ROWID;

-- Internal: what a link may call a page, other than its id.
CREATE TABLE page_names (
    item_id TEXT NOT NULL, -- the page
    name    TEXT NOT NULL, -- as in `mentions.target_key`
    PRIMARY KEY (item_id, name)
) WITHOUT ROWID;
CREATE INDEX page_names_by_name ON page_names (name);
