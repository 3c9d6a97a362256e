-- Which dashboards follow open issues, and does anyone look at them?
-- Needs Mode. `days` is how long the views were counted for.
SELECT i.key, board.title AS dashboard, d.views_30d AS views, d.covered_30d AS days,
       d.last_run_state, d.owner
FROM all_dashboards d
JOIN all_items board ON board.id = d.item_id
JOIN all_item_refs r ON r.item_id = d.item_id AND r.target_kind = 'issue'
JOIN issues i ON i.key = r.target_key
WHERE i.status_category != 'done'
ORDER BY d.views_30d DESC;
