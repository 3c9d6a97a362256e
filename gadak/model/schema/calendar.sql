-- The days that `[calendar]` takes out of working time: those that it lists, and its country's.
CREATE TABLE calendar_holidays (
    day  TEXT PRIMARY KEY, -- a day in the calendar's zone, as in `2026-03-02`
    name TEXT              -- the public holiday's name; NULL for a day that only the config lists
) WITHOUT ROWID;

-- Internal: how far the calendar's zone is ahead of UTC, from 1970 to 2100. Empty for UTC.
CREATE TABLE zone_offsets (
    since     TEXT PRIMARY KEY, -- when the clocks changed to this offset
    first_day TEXT NOT NULL,    -- the first day that begins under it
    seconds   INTEGER NOT NULL  -- the offset
) WITHOUT ROWID;
