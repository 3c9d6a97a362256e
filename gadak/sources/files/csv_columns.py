"""Which column of a CSV export is which. Headers follow the language of whoever exported it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gadak.text.folding import fold_accents_and_case

# For each column, its headers between bars: English first, then Spanish, French, Portuguese,
# German and Korean. They are compared without case or accents.
_HEADERS = {
    "key": "issue key|work item key|key|clave de incidencia|cle de ticket|cle de demande"
    "|chave da item|chave do item|vorgangsschlussel|이슈 키",
    "id": "issue id|work item id|id de la incidencia|id de ticket|id da item|id do item"
    "|vorgangs-id|이슈 id",
    "summary": "summary|resumen|resume|resumo|zusammenfassung|요약",
    "issuetype": "issue type|work type|tipo de incidencia|type de ticket|type de demande"
    "|tipo de item|vorgangstyp|이슈 유형",
    "status": "status|estado|etat|상태",
    "category": "status category|categoria de estado|categorie d'etat|categoria do status"
    "|statuskategorie|상태 범주",
    "statuscategorychangedate": "status category changed",
    "project": "project name|space name|nombre del proyecto|nom du projet|nome do projeto"
    "|projektname|프로젝트 이름",
    "priority": "priority|prioridad|priorite|prioridade|prioritat|우선 순위|우선순위",
    "resolution": "resolution|resolucion|resolucao|losung|해결|해결책",
    "assignee": "assignee|persona asignada|responsable|personne assignee|responsavel"
    "|zugewiesene person|bearbeiter|담당자",
    "assignee id": "assignee id|id de la persona asignada|id de la personne assignee"
    "|id do responsavel",
    "reporter": "reporter|informador|rapporteur|relator|autor|보고자",
    "reporter id": "reporter id|id del informador|id du rapporteur|id do relator",
    "creator": "creator|creador|createur|criador|ersteller|만든 사람",
    "creator id": "creator id|id del creador|id du createur|id do criador",
    "created": "created|creada|creation|criado|erstellt|만듦|생성일",
    "updated": "updated|actualizada|mise a jour|atualizado(a)|atualizado|aktualisiert"
    "|업데이트|변경일",
    "resolutiondate": "resolved|resuelta|resolu|resolue|resolvido|erledigt|해결됨|해결일",
    "duedate": "due date|fecha de vencimiento|date d'echeance|echeance|data limite"
    "|falligkeitsdatum|기한",
    "description": "description|descripcion|descriptif|descricao|beschreibung|설명",
    "environment": "environment|entorno|environnement|ambiente|umgebung|환경",
    "labels": "labels|etiquetas|etiquettes|stichworter|레이블",
    "components": "components|component/s|componentes|composants|komponenten|컴포넌트|구성 요소",
    "fixVersions": "fix versions|fix version/s|versiones corregidas|versions corrigees"
    "|versoes corrigidas|losungsversionen|수정 버전",
    "versions": "affects versions|affects version/s|versiones afectadas|versions affectees"
    "|versoes afetadas|betrifft versionen",
    "security": "security level|nivel de seguridad|niveau de securite|nivel de seguranca"
    "|sicherheitsstufe",
    "votes": "votes|votos|stimmen",
    "watchers": "watchers|observadores|observateurs|beobachter",
    "watchers id": "watchers id",
    "timeoriginalestimate": "original estimate|estimacion original|estimation originale"
    "|estimativa original|ursprungliche schatzung",
    "timeestimate": "remaining estimate|estimacion restante|estimation restante"
    "|estimativa restante|verbleibende schatzung",
    "timespent": "time spent|tiempo trabajado|temps consacre|tempo gasto|benotigte zeit",
    "comment": "comment|comentario|commentaire|kommentar|댓글",
    "worklog": "log work|journal de travail|arbeit protokollieren",
    "attachment": "attachment|archivo adjunto|piece jointe|anexo|anhang|첨부 파일",
    "parent": "parent|principal|ubergeordnet|상위 항목",
    "parent key": "parent key|clave principal",
    "parent id": "parent id",  # Server's, which only sub-tasks have
}
_COLUMNS = {header: column for column, headers in _HEADERS.items() for header in headers.split("|")}
# These have the name of a link type or of a custom field in brackets.
_PREFIXES = {
    "inward": "inward issue link|inward work item link|enlace a la incidencia interna"
    "|lien du ticket entrant",
    "outward": "outward issue link|outward work item link|enlace de incidencia saliente"
    "|lien de ticket sortant",
    "custom": "custom field|campo personalizado|champs personnalises|champ personnalise"
    "|benutzerdefinierte felder|benutzerdefiniertes feld|사용자정의 필드|사용자 지정 필드",
}
_PREFIX_KINDS = {prefix: kind for kind, texts in _PREFIXES.items() for prefix in texts.split("|")}
_WITH_NAME = re.compile(r"(?P<prefix>[^(]+)\((?P<name>.+)\)", re.DOTALL)
_WIDE_BRACKETS = str.maketrans(
    "\N{FULLWIDTH LEFT PARENTHESIS}\N{FULLWIDTH RIGHT PARENTHESIS}", "()"
)
# These repeat other columns, or are about the project or the person who exported the file.
# A spreadsheet may turn the sigma of a total into an S or a question mark.
_NOT_NEEDED = re.compile(
    r"(project|space) .*|last viewed|work ratio|parent summary|.* id"
    r"|[\N{GREEK SMALL LETTER SIGMA}s?] .*|"
)


class Layout(NamedTuple):
    """Where each column is. A list repeats its header, so every column has a list of positions."""

    headers: Sequence[str]
    columns: dict[str, list[int]]
    links: dict[tuple[str, str], list[int]]  # by direction and the link type's name
    custom: dict[str, list[int]]  # by the field's name
    unknown: list[str]


def read_layout(headers: Sequence[str]) -> Layout:
    layout = Layout(headers, {}, {}, {}, [])
    for position, header in enumerate(headers):
        folded = _fold_header(header)
        with_name = _WITH_NAME.fullmatch(header.strip().translate(_WIDE_BRACKETS))
        if folded in _COLUMNS:
            layout.columns.setdefault(_COLUMNS[folded], []).append(position)
        elif folded == "sprint":
            layout.custom.setdefault("Sprint", []).append(position)
        elif with_name and (kind := _PREFIX_KINDS.get(_fold_header(with_name["prefix"]))):
            name = with_name["name"].strip()
            if kind == "custom":
                layout.custom.setdefault(name, []).append(position)
            else:
                layout.links.setdefault((kind, name), []).append(position)
        elif (base := re.fullmatch(r"(.+)\.\d+", header.strip())) and base[1] in headers:
            # pandas numbers a repeated header, as in `Labels.1`.
            return read_layout([re.sub(r"\.\d+$", "", each) for each in headers])
        elif not _NOT_NEEDED.fullmatch(folded) and header not in layout.unknown:
            layout.unknown.append(header)
    return layout


def _fold_header(header: str) -> str:
    plain = header.replace("_", " ").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return fold_accents_and_case(plain.strip('\ufeff"'))
