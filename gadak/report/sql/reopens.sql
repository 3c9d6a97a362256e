counted AS (
    SELECT key, epic_key, reopen_count - coalesce((
        SELECT d.reopen_count FROM derived_history d
        WHERE d.item_id = scope.item_id AND d.valid_from < :since
        ORDER BY d.valid_from DESC LIMIT 1), 0) AS reopens
    FROM scope WHERE reopen_count > 0
), ranked AS (
    SELECT *, row_number() OVER (PARTITION BY epic_key ORDER BY reopens DESC, key) AS place
    FROM counted WHERE reopens > 0
)
SELECT epic_key, sum(reopens) AS reopens, count(*) AS issues,
       group_concat(key, ', ') FILTER (WHERE place <= 5) AS most_reopened,
       count(*) OVER () AS total, sum(sum(reopens)) OVER () AS total_reopens,
       (SELECT summary FROM issues_full e WHERE e.key = ranked.epic_key) AS summary
FROM ranked
GROUP BY epic_key
ORDER BY sum(reopens) DESC, epic_key IS NULL, epic_key
LIMIT :max_rows;
