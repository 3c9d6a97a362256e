import unicodedata

import pytest

from gadak.text.bigrams import bigrams


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("plain café", ""),
        ("간편결제가", "간편 편결 결제 제가 가"),
        (unicodedata.normalize("NFD", "결제"), "결제 제"),
        ("결제, 오류", "결제 제 오류 류"),
        ("the retry를", "retry 를"),
        ("支付失败", "支付 付失 失败 败"),
        ("エラーが", "エラ ラー ーが が"),
    ],
)
def test_bigrams(text, tokens):
    assert bigrams(text) == tokens


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_word_is_found_inside_a_clause(site, mirror):
    site.create("NMB", "간편결제가 실패함")
    site.create("NMB", "Body", description="간편결제가 실패함")
    site.create("NMB", "Comment").comment("간편결제가 실패함")
    site.create("NMB", "연결 제한")
    mirror.sync()
    assert mirror.search("결제") == ["NMB-1", "NMB-2", "NMB-3"]
