-- How fresh and how trustworthy is the mirror?
-- Each source's last sync, then every caveat. `gadak status` says more.
SELECT source_id AS subject, NULL AS issues,
       coalesce('Last synced ' || round(24 * (julianday(:as_of) - julianday(last_sync_at)), 1)
                || ' hours ago.', 'No sync has finished.')
       || coalesce(' The last run failed: ' || last_error, '') AS message
FROM sync_state
UNION ALL
SELECT code, issues, message FROM caveats;
