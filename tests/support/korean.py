"""Korean names for the fake site's catalogs, so that tests catch logic that reads English names."""

NAMES = {
    "statuses": {
        "To Do": "해야 할 일",
        "Backlog": "백로그",
        "In Progress": "진행 중",
        "In Review": "검토 중",
        "Reopened": "다시 열림",
        "Done": "완료",
        "Closed": "닫힘",
    },
    "priorities": {
        "Highest": "가장 높음",
        "High": "높음",
        "Medium": "보통",
        "Low": "낮음",
        "Lowest": "가장 낮음",
    },
    "types": {
        "Task": "작업",
        "Story": "스토리",
        "Bug": "버그",
        "Epic": "에픽",
        "Sub-task": "하위 작업",
    },
    "resolutions": {
        "Done": "완료",
        "Won't Do": "하지 않음",
        "Duplicate": "중복",
        "Cannot Reproduce": "재현 불가",
    },
    "fields": {
        "Summary": "요약",
        "Description": "설명",
        "Status": "상태",
        "Resolution": "해결책",
        "Priority": "우선순위",
        "Issue Type": "이슈 유형",
        "Assignee": "담당자",
        "Reporter": "보고자",
        "Creator": "만든 사람",
        "Project": "프로젝트",
        "Key": "키",
        "Parent": "상위 항목",
        "Labels": "레이블",
        "Components": "컴포넌트",
        "Fix versions": "수정 버전",
        "Affects versions": "영향받는 버전",
        "Due date": "기한",
        "Linked Issues": "연결된 이슈",
        "Attachment": "첨부 파일",
        "Sub-tasks": "하위 작업",
        "Comment": "댓글",
        "Log Work": "작업 기록",
        "Time Spent": "소요 시간",
        "Remaining Estimate": "남은 추정치",
        "Original estimate": "추정치",
        "Created": "만듦",
        "Updated": "업데이트",
        "Resolved": "해결됨",
        "Epic Name": "에픽 이름",
        "Epic Link": "에픽 링크",
        "Sprint": "스프린트",
        "Story Points": "스토리 포인트",
        "Severity": "심각도",
        "Steps to reproduce": "재현 단계",
    },
}
LINK_TYPES = {  # name, outward phrase, inward phrase
    "Blocks": ("차단", "차단함", "차단됨"),
    "Cloners": ("복제", "복제함", "복제됨"),
    "Duplicate": ("중복", "중복함", "중복됨"),
    "Relates": ("관련", "관련됨", "관련됨"),
}


def translate(site):
    """Renames the site's catalog entries. Tests still find each by its English name."""
    for catalog, names in NAMES.items():
        for entry in getattr(site, catalog):
            entry.name = names.get(entry.name, entry.name)
    for field in site.fields:
        field.logged_as = ""  # a translated site logs changes under the translated name
    for link_type in site.link_types:
        link_type.name, link_type.outward, link_type.inward = LINK_TYPES[link_type.name]
    site.me.name = "관리자"
