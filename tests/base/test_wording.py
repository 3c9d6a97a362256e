from gadak.base.wording import counted, did_you_mean


def test_only_one_is_singular():
    assert [counted(n, "pages") for n in (0, 1, 1200)] == ["0 pages", "1 page", "1,200 pages"]


def test_a_suggestion_only_for_a_near_miss():
    assert did_you_mean("NBM", ["APP", "NMB"], "Look it up.") == "Did you mean NMB?"
    assert did_you_mean("XYZ", ["APP", "NMB"], "Look it up.") == "Look it up."


def test_advice_ignores_letter_case_and_keeps_the_known_spelling():
    assert did_you_mean("nmb", ["OPS", "NMB"]) == "Did you mean NMB?"
    assert did_you_mean("CYCLE_TIM", ["cycle_time", "lead_time"]) == "Did you mean cycle_time?"
    assert did_you_mean("zzz", ["NMB"], "None is close.") == "None is close."
