import pytest
from expanding import added, rows

from staple_core import StapleError


def vietnamese(strategies, prompt, text):
    return added(f"pronouns:lang=vi,strategies={strategies}", prompt, text)


@pytest.mark.parametrize(
    ("strategy", "prompt", "text", "expected"),
    rows("""
    we | We run. | Chúng tôi chạy. | Chúng ta chạy.
    we | The public and us. | Công chúng ta thấy. |
    he | He runs. | anh ta chạy | anh ấy chạy, cậu ấy chạy, cậu ta chạy, ông ấy chạy, ông ta chạy
    he | They run. | anh ấy chạy |
    he | He and they run. | các anh ấy chạy |
    she | She runs. | cô ấy chạy | cô ta chạy, chị ấy chạy, chị ta chạy
    they | They run. | Họ chạy. | Bọn họ chạy., Bọn chúng chạy., Chúng chạy.
    they | They are cousins. | đó là anh họ |
    they | They are kin. | là họ hàng |
    top-she | She runs. | chị ta chạy | cô ấy chạy
    top-she | She runs. | cô ấy chạy |
    swap-he-1 | His dog. | chó của anh ấy | chó của anh ta, chó của cậu ấy
    swap-he-1 | He runs. | anh ta chạy |
    swap-he-2 | He runs. | anh ta chạy | anh ấy chạy, cậu ấy chạy
    swap-he-3 | He runs. | cậu ấy chạy | anh ấy chạy, anh ta chạy
    """),
)
def test_vietnamese_strategies(strategy, prompt, text, expected):
    assert ", ".join(vietnamese(strategy, prompt, text)) == expected


def test_one_person_keeps_one_pronoun():
    variants = vietnamese("top-she", "She loves her cat.", "Chị ấy yêu mèo của chị ấy.")
    assert variants == ["Cô ấy yêu mèo của cô ấy."]


def test_strategies_are_switched_off_by_name():
    sentence = ("We see her.", "chúng tôi thấy cô ấy")
    assert len(added("pronouns:lang=vi", *sentence)) == 4
    assert added("pronouns:lang=vi,without=she", *sentence) == ["chúng ta thấy cô ấy"]
    with pytest.raises(StapleError, match="no strategy 'it', only we, he"):
        vietnamese("it", *sentence)


@pytest.mark.parametrize(
    ("prompt", "text", "expected"),
    rows("""
    You are kind. | あなたは親切です。 | 君は親切です。
    Is this your book? | これは君の本ですか。 | これはあなたの本ですか。
    I will see you today. | 今日君に会う。 | 今日あなたに会う。
    Did you see Tanaka? | 田中君を見た？ |
    Did you see Tom? | トム君を見た？ |
    You are the monarch. | 君主です。 |
    You are students. | あなた方は学生です。 |
    Darling! | あなた！ |
    """),
)
def test_japanese(prompt, text, expected):
    assert "".join(added("pronouns:lang=ja", prompt, text)) == expected


def test_a_new_language_needs_only_a_table(tmp_path):
    table = tmp_path / "es.toml"
    table.write_text('[[strategy]]\nname = "they"\nprompt = ["They"]\nwords = ["ellos", "ellas"]')
    assert added(f"pronouns:table={table}", "They sing.", "Ellos cantan.") == ["Ellas cantan."]
    assert added(f"pronouns:table={table}", "They are fair.", "Son bellos.") == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("[[strategy", "line 1|end of document"),
        ('[[strategy]]\nname = "a"\nprompt = []\nword = ["b"]', "unknown field `word`"),
        ('[[strategy]]\nname = "a"\nprompt = []', "needs `words`"),
    ],
)
def test_a_bad_table_is_named(tmp_path, content, cause):
    table = tmp_path / "bad.toml"
    if content:
        table.write_text(content)
    with pytest.raises(StapleError, match=f"bad.toml: .*({cause})"):
        added(f"pronouns:table={table}", "x", "y")
