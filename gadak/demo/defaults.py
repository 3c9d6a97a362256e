"""What a new site starts with, named in English or in Korean."""

from collections.abc import Iterable, Iterator
from typing import Literal

from gadak.demo.catalog import Catalog, Field, IssueType, LinkType, Named, Status, T

Language = Literal["en", "ko"]

SPRINT = "customfield_10020"
STORY_POINTS = "customfield_10028"
EPIC_LINK = "customfield_10014"
EPIC_NAME = "customfield_10011"

_STANDARD = "com.atlassian.jira.plugin.system.customfieldtypes:"
_AGILE = "com.pyxis.greenhopper.jira:"

# A custom field's kind, and the `schema` that /field gives for it.
CUSTOM_KINDS = {
    "text": {"type": "string", "custom": _STANDARD + "textfield"},
    "textarea": {"type": "string", "custom": _STANDARD + "textarea"},
    "number": {"type": "number", "custom": _STANDARD + "float"},
    "date": {"type": "date", "custom": _STANDARD + "datepicker"},
    "user": {"type": "user", "custom": _STANDARD + "userpicker"},
    "select": {"type": "option", "custom": _STANDARD + "select"},
    "checkboxes": {"type": "array", "items": "option", "custom": _STANDARD + "multicheckboxes"},
    "sprint": {"type": "array", "items": "json", "custom": _AGILE + "gh-sprint"},
    "epic-link": {"type": "any", "custom": _AGILE + "gh-epic-link"},
    "epic-name": {"type": "string", "custom": _AGILE + "gh-epic-label"},
}


def _catalog(language: Language, entries: Iterable[tuple[T, str]]) -> Catalog[T]:
    catalog: Catalog[T] = Catalog()
    for entry, korean in entries:
        if language == "ko":
            entry.name = korean
        catalog.add(entry)
    return catalog


def statuses(language: Language) -> Catalog[Status]:
    return _catalog(
        language,
        [
            (Status("10000", "To Do", "new"), "해야 할 일"),
            (Status("10003", "Backlog", "new"), "백로그"),
            (Status("3", "In Progress", "indeterminate"), "진행 중"),
            (Status("10002", "In Review", "indeterminate"), "검토 중"),
            (Status("4", "Reopened", "new"), "다시 열림"),
            (Status("10001", "Done", "done"), "완료"),
            (Status("6", "Closed", "done"), "닫힘"),
        ],
    )


def priorities(language: Language) -> Catalog[Named]:
    # Most urgent first. The ids are out of order because on real sites they say nothing.
    return _catalog(
        language,
        [
            (Named("10000", "Highest"), "가장 높음"),
            (Named("2", "High"), "높음"),
            (Named("3", "Medium"), "보통"),
            (Named("4", "Low"), "낮음"),
            (Named("1", "Lowest"), "가장 낮음"),
        ],
    )


def types(language: Language) -> Catalog[IssueType]:
    return _catalog(
        language,
        [
            (IssueType("10002", "Task"), "작업"),
            (IssueType("10001", "Story"), "스토리"),
            (IssueType("10004", "Bug"), "버그"),
            (IssueType("10000", "Epic", level=1), "에픽"),
            (IssueType("10003", "Sub-task", level=-1), "하위 작업"),
        ],
    )


def resolutions(language: Language) -> Catalog[Named]:
    return _catalog(
        language,
        [
            (Named("10000", "Done"), "완료"),
            (Named("10001", "Won't Do"), "하지 않음"),
            (Named("10002", "Duplicate"), "중복"),
            (Named("10003", "Cannot Reproduce"), "재현 불가"),
        ],
    )


def link_types(language: Language) -> Catalog[LinkType]:
    rows = [
        ("10000", "Blocks|blocks|is blocked by", "차단|차단함|차단됨"),
        ("10001", "Cloners|clones|is cloned by", "복제|복제함|복제됨"),
        ("10002", "Duplicate|duplicates|is duplicated by", "중복|중복함|중복됨"),
        ("10003", "Relates|relates to|relates to", "관련|관련됨|관련됨"),
    ]
    catalog: Catalog[LinkType] = Catalog()
    for id, english, korean in rows:
        name, outward, inward = (korean if language == "ko" else english).split("|")
        catalog.add(LinkType(id, name, outward, inward, alias=english.split("|")[0]))
    return catalog


def fields(language: Language) -> Catalog[Field]:
    return _catalog(language, _fields(language))


def _fields(language: Language) -> Iterator[tuple[Field, str]]:
    for id, name, logged_as, kind, korean in [
        ("summary", "Summary", "summary", "string", "요약"),
        ("description", "Description", "description", "string", "설명"),
        ("status", "Status", "status", "status", "상태"),
        ("resolution", "Resolution", "resolution", "resolution", "해결책"),
        ("priority", "Priority", "priority", "priority", "우선순위"),
        ("issuetype", "Issue Type", "issuetype", "issuetype", "이슈 유형"),
        ("assignee", "Assignee", "assignee", "user", "담당자"),
        ("reporter", "Reporter", "reporter", "user", "보고자"),
        ("creator", "Creator", "", "user", "만든 사람"),
        ("project", "Project", "project", "project", "프로젝트"),
        ("issuekey", "Key", "", "string", "키"),
        ("parent", "Parent", "", "issuelink", "상위 항목"),
        ("labels", "Labels", "labels", "array", "레이블"),
        ("components", "Components", "Component", "array", "컴포넌트"),
        ("fixVersions", "Fix versions", "Fix Version", "array", "수정 버전"),
        ("versions", "Affects versions", "Version", "array", "영향받는 버전"),
        ("duedate", "Due date", "duedate", "date", "기한"),
        ("issuelinks", "Linked Issues", "Link", "array", "연결된 이슈"),
        ("attachment", "Attachment", "", "array", "첨부 파일"),
        ("subtasks", "Sub-tasks", "", "array", "하위 작업"),
        ("comment", "Comment", "", "comments-page", "댓글"),
        ("worklog", "Log Work", "WorklogId", "array", "작업 기록"),
        ("timespent", "Time Spent", "timespent", "number", "소요 시간"),
        ("timeestimate", "Remaining Estimate", "timeestimate", "number", "남은 추정치"),
        ("timeoriginalestimate", "Original estimate", "timeoriginalestimate", "number", "추정치"),
        ("created", "Created", "", "datetime", "만듦"),
        ("updated", "Updated", "", "datetime", "업데이트"),
        ("resolutiondate", "Resolved", "", "datetime", "해결됨"),
        (EPIC_NAME, "Epic Name", "", "epic-name", "에픽 이름"),
        (EPIC_LINK, "Epic Link", "", "epic-link", "에픽 링크"),
        (SPRINT, "Sprint", "", "sprint", "스프린트"),
        (STORY_POINTS, "Story Points", "", "number", "스토리 포인트"),
        ("customfield_10200", "Severity", "", "select", "심각도"),
        ("customfield_10201", "Steps to reproduce", "", "textarea", "재현 단계"),
    ]:
        yield Field(id, name, kind, logged_as if language == "en" else ""), korean
