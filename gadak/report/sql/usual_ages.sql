-- How old was delivered work when it last left each status or column?
SELECT place, count(*) AS issues, median(days) AS median, nearest_rank(days, 85) AS p85
FROM (
    SELECT $place AS place, julianday(max(s.left_at)) - julianday(f.started_at) AS days
    FROM standard_issues i CROSS JOIN issue_flow f USING (item_id)
        CROSS JOIN status_spans s USING (item_id)
    WHERE $in_projects AND f.delivered_at >= $since AND f.delivered_at < $until
        AND s.status_category = 'inprogress'
    GROUP BY i.item_id, place
)
GROUP BY place
ORDER BY median, place
