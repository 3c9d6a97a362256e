"""The kinds of doubt that a mirror can have, and the words for each."""

from typing import NamedTuple

# A caveat is shown with a query that names any of the tables or columns that it bears on.
# A query under `--as-of` also counts as naming `as_of`, and a level in the past `past_levels`.
EVERYTHING = "*"
STATUS_HISTORY = (
    "issue_flow status_spans field_history derived_history sprint_issues sprint_days blocked_spans"
    " resolved_at reopen_count reopened_at reopen_reason status_changed_at as_of"
    " field_values blocked_history delivered_at sprint_work"
)
SPRINTS = "sprints sprint_work sprint_issues sprint_days sprint_id sprint_name sprint_state"
DASHBOARDS = "dashboards dashboard_queries dashboard_charts dashboard_snapshots"
POINTS = "story_points points_at_start points_at_end sprint_days sprint_work"
MISSING_FIELDS = "import_missing_fields"
# The fields that an export may leave out, by Jira's id, with the columns and tables that they fill.
OPTIONAL_FIELDS = {
    "issuetype": "issue_type issue_type_id hierarchy_level standard_issues",
    "priority": "priority priority_id priority_rank",
    "resolution": "resolution resolution_id discarded delivered_at sprint_work",
    "resolutiondate": "resolution_date finished_at delivered_at lead_days",
    "assignee": "assignee assignee_id",
    "reporter": "reporter reporter_id responded_at",
    "parent": "parent_key epic_key ancestors",
    "labels": "labels",
    "components": "components",
    "fixVersions": "fix_versions fix_version_ids",
    "versions": "affects_versions",
    "duedate": "duedate",
    "description": "description_text",
    "environment": "environment",
    "timeoriginalestimate": "original_estimate",
    "timeestimate": "remaining_estimate",
    "timespent": "time_spent worklogs",
    "security": "security_level",
    "votes": "votes",
    "watches": "watchers",
    "issuelinks": "links link_history blocked_spans blocked_history blocked_days",
    "attachment": "attachments",
}
_UNREAD_LIST = "Every sync tries again. What failed: {details}."


class CaveatKind(NamedTuple):
    """In the two texts, `{issues}` is a count such as `3 issues`, and `{details}` some examples.

    Where `{details}` are lines for the config, `{names}` may say what they are about.
    """

    effect: str  # one line
    remedy: str
    bears_on: str  # names of tables and columns, between spaces


CAVEAT_KINDS = {
    "no_history": CaveatKind(
        "No status history came with {issues}, so they have no cycle time, time in status or"
        " reopens, and any finish is Jira's resolution date.",
        "Use `finished_at` and `lead_days` for them. If Jira shows their history, run"
        " `gadak sync --full`, or import a file that has it.",
        f"{STATUS_HISTORY} changelog activity",
    ),
    "status_without_category": CaveatKind(
        "Statuses with no category occur in {issues} and count as neither started nor done, so"
        " finish dates, cycle times and reopens may be wrong.",
        "Check these lines, add them to the config, and run `gadak rederive`:\n{details}",
        f"{STATUS_HISTORY} status_category",
    ),
    "resolved_but_not_done": CaveatKind(
        "Work that has a resolution but no done status counts as open, which affects {issues}.",
        "`gadak jql 'resolution is not EMPTY and statusCategory != Done'` lists them. If they are"
        " open, clear their resolution in Jira. If such a status does mean done, add its line to"
        " the config and run `gadak rederive`:\n{details}",
        "status_category issue_flow sprint_issues sprint_days sprint_work resolved_at delivered_at",
    ),
    "unplaced_resolution": CaveatKind(
        "Work resolved as {names} counts as delivered but may have been dropped, which affects"
        " {issues}.",
        "Take the names that do mean delivered out of this line, add it to the config, and run"
        " `gadak rederive`:\n{details}",
        "discarded delivered_at",
    ),
    "dependency_links": CaveatKind(
        "Links of the type {names} say that one issue waits for another, but do not count as"
        " blocking.",
        "To count them, add this line to the config and run `gadak rederive`. To leave them out"
        " for good, take their names out of it first:\n{details}",
        "",  # it is a suggestion, and casts no doubt on an answer
    ),
    "likely_bot": CaveatKind(
        "Many comments are by {names}, who neither reported nor holds any issue. If that is a"
        " bot, response times are too short.",
        "Take any person out of this line, add it to the config, and run `gadak rederive`:"
        "\n{details}",
        "responded_at",
    ),
    # What export files lack. `gadak import` records all the codes that start with `import_`.
    "import_no_history": CaveatKind(
        "The imported files lack the history of {issues}, or its latest part, so past values,"
        " cycle times and times in status rest on their present values.",
        "Import a site backup, or REST replies that were saved with expand=changelog.",
        f"{STATUS_HISTORY} changelog activity link_history",
    ),
    "import_assumed_zone": CaveatKind(
        "The imported files name no time zone for {issues}, so their times may be off by hours.",
        "Import them again with --timezone: for CSV the zone in the profile of whoever exported"
        " it, and for a backup the server's.",
        "created_at updated_at resolution_date finished_at started_at work_hours sprint_issues"
        " sprint_days comments worklogs changelog activity as_of delivered_at responded_at"
        " sprint_work",
    ),
    "import_inferred_done": CaveatKind(
        "The imported files give no category for {details}. Most work there is resolved, so it"
        " counts as done, which affects {issues}.",
        "If one is not done, give its id from the table `statuses` another category under"
        " [statuses] in the config, and run `gadak rederive`.",
        "status_category finished_at delivered_at",
    ),
    "import_no_created": CaveatKind(
        "The imported files have no time of creation for {issues}. Their earliest known time"
        " stands in, so their ages and lead times are too short.",
        "Export them again with the Created column.",
        "created_at issue_flow as_of changelog",
    ),
    "import_no_updated": CaveatKind(
        "The imported files have no time of update for {issues}. The latest known time stands in.",
        "Export them again with the Updated column.",
        "updated_at",
    ),
    MISSING_FIELDS: CaveatKind(
        "The imported files leave out fields of {issues}, which look empty here: {details}.",
        "Export them again with all fields.",
        "",  # it bears on what those fields fill
    ),
    "import_no_comments": CaveatKind(
        "The imported files leave out the comments of {issues}.",
        "Export them again with all fields.",
        "comments comment_count items_fts activity responded_at",
    ),
    "import_no_worklogs": CaveatKind(
        "The imported files have the total time spent on {issues}, but not the single worklogs.",
        "Use `time_spent`, or import a backup or a CSV export of all fields.",
        "worklogs activity",
    ),
    "import_unknown_parent": CaveatKind(
        "The parent or epic of {issues} is not in the imported files, so they have none here.",
        "Import a file that has those parents and epics.",
        "parent_key epic_key ancestors",
    ),
    "import_undated_sprints": CaveatKind(
        "The imported files have no dates or states for the sprints of {issues}, so what was"
        " committed and finished in those sprints is unknown.",
        "Import a backup with its activeobjects.xml, or REST replies.",
        SPRINTS,
    ),
    "import_unranked_priorities": CaveatKind(
        "The imported files lack the order of priorities, so {issues} cannot be sorted by it.",
        "Import a backup, or the saved reply of /rest/api/2/priority.",
        "priority_rank",
    ),
    "import_missing_parts": CaveatKind(
        "An imported search found {issues} more than the mirror has.",
        "Jira cuts a large export into parts. Import the other parts.",
        EVERYTHING,
    ),
    "import_unreadable": CaveatKind(
        "{issues} of the imported files could not be read and may be missing or out of date.",
        "Importing the files again names each cause.",
        EVERYTHING,
    ),
    "export_lacks_former_matches": CaveatKind(
        "This export has only the issues that matched when it was made. Others may have matched"
        " earlier, so past levels and --as-of can differ from the original's.",
        "Ask for an export by a field that does not change, such as the project.",
        "as_of past_levels",
    ),
    "no_sprint_field": CaveatKind(
        "No Sprint field was found, so no issue is in a sprint.",
        'If the site has one, add sprint = "ID" under [fields] in the config and run'
        " `gadak rederive`. `gadak fields` lists the ids.",
        SPRINTS,
    ),
    "no_points_field": CaveatKind(
        "No story points field was found, so no issue has points.",
        'If the site has one, add story_points = "ID" under [fields] in the config and run'
        " `gadak rederive`. `gadak fields` lists the ids.",
        POINTS,
    ),
    "unused_setting": CaveatKind(
        "A setting has no effect ({details}).",
        "Correct it in the config, or take it out, and run `gadak rederive`.",
        EVERYTHING,
    ),
    "subtask_sprint_undated": CaveatKind(
        "The parent of {issues} in a sprint is outside the mirror, so nothing tells when these"
        " sub-tasks joined it. They count as in it since their creation.",
        "Widen the scope to their parents, or leave sub-tasks out with `hierarchy_level = 0`.",
        "sprint_issues sprint_days sprint_work",
    ),
    "blocker_outside_mirror": CaveatKind(
        "Time blocked by an issue outside the mirror is not counted, which affects {issues}.",
        "To count it, widen the scope to the blockers ({details}).",
        "blocked_spans blocked_history blocked_days",
    ),
    "short_list": CaveatKind(
        "Jira sent fewer entries than it counts for {issues} ({details}).",
        "The rest may be hidden from this account. `gadak sync --full` asks for them again.",
        "comments comment_count worklogs changelog activity responded_at",
    ),
    "unread_catalogs": CaveatKind(
        "Some of Jira's lists could not be read, so names, categories and the order of priorities"
        " may be missing or out of date.",
        _UNREAD_LIST,
        "statuses priorities resolutions issue_types link_types fields projects status_category"
        f" priority_rank custom standard_issues {STATUS_HISTORY}",
    ),
    "unread_versions": CaveatKind(
        "Some versions could not be read, so they are as the issues last named them.",
        _UNREAD_LIST,
        "versions fix_versions affects_versions",
    ),
    "unread_sprints": CaveatKind(
        "Sprints may be out of date, and boards missing, because some could not be read.",
        _UNREAD_LIST,
        f"{SPRINTS} boards board_columns",
    ),
    "bad_sprint_value": CaveatKind(
        "A value of a sprint cannot be read or is out of range, and is left empty ({details}).",
        "Correct it in Jira. The next daily refresh of sprints then takes it up.",
        SPRINTS,
    ),
    "unread_boards": CaveatKind(
        "Some saved filters or board configurations could not be read, and may be missing or out"
        " of date.",
        _UNREAD_LIST,
        "filters boards board_columns",
    ),
    "lost_project": CaveatKind(
        "Jira no longer shows a project of the scope ({details}), so its issues are missing or out"
        " of date.",
        "If it was renamed, change its key in the scope. Otherwise get access to it again, or take"
        " it out of the scope.",
        EVERYTHING,
    ),
    "held_items": CaveatKind(
        "The mirror still has {details} that the site no longer lists.",
        "`gadak sync --dry-run` shows what would go, and `gadak sync --allow-removal` settles it.",
        EVERYTHING,
    ),
    "bad_value": CaveatKind(
        "A value cannot be read or is out of range in {issues} ({details}).",
        "All else in them is mirrored, and `raw` has the value. Correct it in Jira, or check that"
        " [fields] in the config names the right field.",
        EVERYTHING,
    ),
    "bad_record": CaveatKind(
        "A part that could not be read is left out of {issues} ({details}).",
        "All else in them is mirrored. Correct or delete that part in Jira.",
        f"{STATUS_HISTORY} comments comment_count worklogs attachments links changelog activity"
        " responded_at",
    ),
    "ambiguous_field": CaveatKind(
        "Jira logged a change under a name that several fields share in {issues} ({details}), so"
        " those fields have no known value before it.",
        "Leave out the rows of `field_history` where `known` is 0. Giving the fields different"
        " names in Jira settles later changes.",
        "field_history field_values as_of",
    ),
    "renamed_field": CaveatKind(
        "Jira logged a change under a name that no field has any more in {issues} ({details})."
        " A field with the value that it set may be the renamed one, and has no known value"
        " before it.",
        "Leave out the rows of `field_history` where `known` is 0. Giving the field its former"
        " name in Jira brings its history back.",
        "field_history field_values as_of points_at_start points_at_end sprint_days sprint_work",
    ),
    "confluence_unread": CaveatKind(
        "Some of the wiki could not be read ({details}), so pages may be missing or out of date.",
        "`gadak sync --source confluence` gives each cause, and tries again.",
        "pages",
    ),
    "unread_comments": CaveatKind(
        "Some comments on wiki pages could not be read, and may be missing or out of date.",
        "Every sync tries again. What failed: {details}.",
        "pages",
    ),
    "confluence_parts_left_out": CaveatKind(
        "Unreadable parts of some wiki pages were left out ({details}).",
        "Once they are corrected in Confluence, run `gadak sync --source confluence --full`.",
        "pages",
    ),
    "mode_unread": CaveatKind(
        "Some of Mode could not be read ({details}), so dashboards may be missing or out of date.",
        "`gadak sync --source mode` gives each cause, and tries again.",
        DASHBOARDS,
    ),
    "mode_parts_left_out": CaveatKind(
        "Unreadable parts of some dashboards were left out ({details}).",
        "Once they are corrected in Mode, run `gadak sync --source mode --full`.",
        DASHBOARDS,
    ),
    "unread_issues": CaveatKind(
        "{issues} could not be read and may be missing or out of date.",
        "`gadak status` gives each cause, and every sync tries them again.",
        EVERYTHING,
    ),
}
