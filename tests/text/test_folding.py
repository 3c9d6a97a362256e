from gadak.text.folding import fold_accents_and_case, fold_name


def test_a_folded_name_keeps_its_accents():
    assert fold_name(" Won\N{RIGHT SINGLE QUOTATION MARK}t Do ") == "won't do"
    assert fold_name("Re\N{COMBINING ACUTE ACCENT}solu") == "résolu"


def test_the_spelling_behind_invented_ids_is_fixed():
    assert (
        fold_accents_and_case(" Sous-Tâche  \N{FULLWIDTH LATIN CAPITAL LETTER A} ")
        == "sous-tache a"
    )
    assert fold_accents_and_case("하위 작업") == "하위 작업"
