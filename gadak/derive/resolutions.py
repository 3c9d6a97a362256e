"""Telling dropped work from delivered work by the name of its resolution or done status.

Jira has no mark for this, so these are the names that it ships with, their translations, and the
names that sites often add. `discarded_resolutions` under `[flow]` overrules them.
"""

# ruff: noqa: RUF001 (the Cyrillic letters are meant)

import unicodedata


def _letters(name: str) -> str:
    """Keep only a name's letters and digits, so that `Won't Fix` and `WONTFIX` are the same."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def _names(text: str) -> frozenset[str]:
    return frozenset(
        _letters(name) for line in text.strip().splitlines() for name in line.split(",")
    )


# English comes first. Then there is a line or two for each of German, French, Spanish, Portuguese,
# Italian, Dutch, Polish, Russian, Japanese, Korean and Chinese.
_DROPPED = _names("""
    Won't Do, Won't Fix, Will Not Do, Will Not Fix, Won't Implement, Not Doing, Not Planned
    Duplicate, Duplicated, Duplicate Issue, Cannot Reproduce, Can't Reproduce, Not Reproducible
    Unable to Reproduce, Works for Me, Incomplete, Incomplete Description, Invalid, Declined
    Rejected, Cancelled, Canceled, Abandoned, Withdrawn, Discarded, Dropped, Obsolete, Outdated
    Out of Date, Out of Scope, Superseded, Stale, Expired, Timed Out, Auto Closed, Spam
    Not a Bug, Not a Problem, Not an Issue, Not Our Bug, Not Applicable, Not Needed, Not Required
    No Longer Needed, No Longer Relevant, By Design, As Designed, Works as Designed
    Works as Intended, Working as Designed, Working as Intended, Later, Deferred, Needs More Info
    Wird nicht erledigt, Wird nicht gemacht, Wird nicht behoben, Duplikat, Nicht reproduzierbar
    Kann nicht reproduziert werden, Unvollständig, Ungültig, Abgelehnt, Abgebrochen, Verworfen
    Ne sera pas fait, Ne sera pas corrigé, Ne pas corriger, Doublon, Impossible à reproduire
    Non reproductible, Incomplet, Invalide, Refusé, Rejeté, Annulé, Abandonné
    No se hará, No se corregirá, No se arreglará, Duplicado, Duplicada, No se puede reproducir
    Incompleto, Incompleta, Inválido, Rechazado, Rechazada, Cancelado, Cancelada, Descartado
    Não será feito, Não será corrigido, Não é possível reproduzir, Recusado, Rejeitado
    Non verrà fatto, Non verrà risolto, Duplicato, Impossibile riprodurre, Rifiutato, Annullato
    Wordt niet gedaan, Wordt niet opgelost, Duplicaat, Niet reproduceerbaar, Afgewezen, Geannuleerd
    Nie zostanie zrobione, Nie do naprawy, Nie można odtworzyć, Odrzucone, Anulowane, Anulowano
    Не будет выполнено, Не будет исправлено, Дубликат, Не воспроизводится, Отклонено, Отменено
    対応しない, 修正しない, 重複, 再現不可, 再現できない, 不完全, 却下, キャンセル, キャンセル済み
    하지 않음, 수정하지 않음, 중복, 재현 불가, 재현할 수 없음, 불완전, 거부됨, 취소, 취소됨
    不予处理, 不予修复, 不修复, 不做, 重复, 无法重现, 无法复现, 不完整, 已拒绝, 已取消
""")
_DELIVERED = _names("""
    Done, Fixed, Resolved, Complete, Completed, Finished, Closed, Implemented, Delivered, Deployed
    Released, Shipped, Merged, Verified, Approved, Accepted, Answered, Solved, Fulfilled
    Fertig, Erledigt, Behoben, Gelöst
    Terminé, Fait, Corrigé, Résolu
    Listo, Hecho, Finalizado, Finalizada, Resuelto, Resuelta, Solucionado, Corregido
    Concluído, Feito, Pronto, Resolvido, Corrigido
    Fatto, Completato, Risolto
    Gereed, Klaar, Opgelost
    Gotowe, Zrobione, Naprawione, Rozwiązane
    Готово, Выполнено, Исправлено, Решено
    完了, 修正済み, 解決済み
    완료, 수정됨, 해결됨
    完成, 已完成, 已修复, 已解决
""")


def means_dropped(name: str | None) -> bool:
    return _letters(name or "") in _DROPPED


def means_delivered(name: str | None) -> bool:
    return _letters(name or "") in _DELIVERED
