import shutil

import pytest
from toy_lists import Badness, MaxWords, Parrot, corpus, write_corpus

from staple_core import Candidates, Chain, Gold, Prompt, References, evaluate, report, select, tune

F1 = "weighted_macro_f1"
LISTS, GOLD = corpus()
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("needs Chromium")
    with playwright.sync_playwright() as driver:
        arguments = [*OFFLINE, "--disable-gpu", "--disable-quic", "--no-first-run"]
        browser = driver.chromium.launch(executable_path=chromium, args=arguments)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report, which must load nothing else and raise no error."""
    page, trouble, path = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def visit(html=None):
        if html:
            path.write_text(html, "utf-8")
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert not trouble


def column(page, number):
    return page.locator(f"tr.prompt td:nth-child({number})").all_inner_texts()


def test_the_page_agrees_with_select(visit):
    chain = Chain.of(MaxWords(7), Badness(5), "threshold:delta=3")
    page = visit(report(LISTS, chain, GOLD))
    figures, offered = evaluate(select(LISTS, chain), GOLD), evaluate(LISTS, GOLD)
    assert page.locator("#figures dd").first.inner_text() == f"{figures[F1]:.2f}"
    found, ever = figures["weighted_recall"], offered["weighted_recall"]
    shares = page.locator("#losses b").all_inner_texts()
    assert shares == [f"{share:.2f}%" for share in (found, ever - found, 100 - ever)]
    assert (
        page.locator("#funnel tbody tr").count() == page.locator("#ablation tbody tr").count() == 4
    )
    assert page.locator("#curves svg").count() == 2
    assert page.locator("#curves .mark").last.text_content() == f"3: {figures[F1]:.2f}"


def test_a_chain_that_learns_is_shown_out_of_fold(visit):
    chain = Chain.of(Parrot(), "top-k:k=auto")
    page = visit(report(LISTS, chain, GOLD))
    expected = tune(LISTS, chain, GOLD).figures[F1]
    assert page.locator("#figures dd").first.inner_text() == f"{expected:.2f}"


def test_texts_stay_text_and_are_sorted_into_hits_and_misses(visit):
    markup = ["</script><script>document.title='run'</script>", "<img src=x onerror=alert(1)><!--"]
    prompt = Prompt("<b>", "<i>A cat</i> & {{ 7 * 7 }}")
    lists = [Candidates.of(prompt, ["猫がいます。", *markup, "고양이가 있어요."])]
    gold = Gold(
        [References.of(prompt, ["고양이가 있어요.", "猫がいます。", "猫だ", "ねこ"], [2, 4, 1, 3])]
    )
    page = visit(report(lists, Chain.of("top-k:k=3"), gold, title=markup[1], retune=False))
    assert page.title() == markup[1]
    assert column(page, 1) == [prompt.text]
    page.click("tr.prompt")
    groups = [each.locator("bdi").all_inner_texts() for each in page.locator(".groups > div").all()]
    assert groups == [["猫がいます。"], markup, ["고양이가 있어요."], ["ねこ", "猫だ"]]
    assert "top-k 20.00%" in page.inner_text(".groups")
    assert page.locator("img").count() == 0


@pytest.mark.parametrize(("text", "lang"), [("直します。", "ja"), ("고쳐요.", "ko")])
def test_the_browser_is_told_the_language(visit, text, lang):
    gold = Gold([References.of("I fix it.", [text, "x"])])
    page = visit(report([Candidates.of("I fix it.", [text])], None, gold))
    page.click("tr.prompt")
    assert page.locator("bdi").first.get_attribute("lang") == lang


def test_five_thousand_prompts_are_paged_searched_and_sorted(visit):
    lists, gold = corpus(prompts=5000, rows=4)
    page = visit(report(lists, Chain.of("top-k:k=2"), gold))
    assert page.inner_text("#count") == "1–50 of 5000"
    assert page.locator("*").count() < 2000
    assert set(column(page, 4)) == {"0.0"}
    page.click("th[data-key=recall]")
    recalls = [float(text) for text in column(page, 4)]
    assert recalls == sorted(recalls, reverse=True) and recalls[-1] > 50
    page.click("#next")
    assert float(column(page, 4)[0]) <= recalls[-1]
    page.fill("#search", "ALSO unreachable 4321")
    assert column(page, 1) == ["Sentence 4321."]


def test_the_command_plots_several_systems(staple, tmp_path, visit):
    write_corpus(tmp_path, LISTS, GOLD)
    staple("select", "lists.jsonl", "-s", "length-norm", "-s", "top-k", "-o", "other.txt")
    staple("report", "a=lists.jsonl", "other.txt", "--gold", "gold.txt", "-o", "report.html")
    assert visit().locator("#systems .mark").all_text_contents() == ["a", "other.txt"]


def test_a_long_report_lists_the_prompts_with_the_lowest_recall(visit, monkeypatch):
    chain = Chain.of("top-k:k=3")
    everything = visit(report(LISTS, chain, GOLD))
    worst = column(everything, 1)[:4]
    assert "Only the" not in everything.inner_text("#prompts")
    monkeypatch.setattr("staple_core.experiments.report.losses.BROWSED", 4)
    page = visit(report(LISTS, chain, GOLD))
    assert column(page, 1) == worst and "Only the 4 prompts" in page.inner_text("#prompts")
