WITH scope AS NOT MATERIALIZED (
    -- The selected issues, with their derived fields as they were when the period ended.
    SELECT i.item_id, i.key, i.epic_key, i.created_at,
           d.started_at, d.finished_at, d.reopen_count
    FROM issues i CROSS JOIN derived_history d ON d.item_id = i.item_id
    WHERE :selection
      AND d.valid_from < :until
      AND (d.valid_to IS NULL OR d.valid_to >= :until)
),
