"""Every page, in a real browser that can reach nothing but the site."""

import os
import re
import shutil
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from aelib import sources
from aelib.runner.book import build_book

BUILT = os.environ.get("AELIB_TEST_BOOK")
BROWSER = next(
    filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None
)
pytestmark = pytest.mark.skipif(not (BROWSER or BUILT), reason="no Chromium is installed")

DEBRIS = re.compile(
    r"Traceback|\b[IWE]0000 |\w+Warning:|it/s\]|/(home|root|tmp|Users)/|site-packages"
    r"|\{(measured|verdict|cite:\w|prf:ref|doc)\}|\\(frac|gamma|eta|mu|varepsilon)\b"
    r"| –(profile|only|out|no-book|dry-run)\b"  # two hyphens that became a dash
)
INSPECT = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const width = e => e.getBoundingClientRect().width;
    // What sticks out of a box is lost, unless a box between the two scrolls.
    const isClipped = e => {
        if (!width(e)) return false;
        let { left, right } = e.getBoundingClientRect();
        for (let box = e.parentElement; box !== document.body; box = box.parentElement) {
            const overflow = getComputedStyle(box).overflowX, edge = box.getBoundingClientRect();
            const article = box.matches('article');
            if (overflow === 'visible' && !article) continue;
            if (left < edge.left - 2) return true;
            if (right > edge.right + 2 && (article || !/auto|scroll/.test(overflow))) return true;
            if (article) return false;
            right = Math.min(right, edge.right);
        }
    };
    const channels = colour => colour.match(/[\\d.]+/g).map(Number);
    const light = rgb =>
        0.05 + [0.21, 0.72, 0.07].reduce((s, w, i) => s + w * (rgb[i] / 255) ** 2.2, 0);
    const isFaint = e => {
        let box = e;
        const ground = () => channels(getComputedStyle(box).backgroundColor);
        while (ground()[3] < 0.5 && box.parentElement) box = box.parentElement;
        const ink = getComputedStyle(e)[e.matches('text') ? 'fill' : 'color'];
        return Math.abs(Math.log(light(channels(ink)) / light(ground()))) < Math.log(3);
    };
    return {
        unrendered: all('.math').filter(e => !e.querySelector('mjx-container'))
            .map(e => e.innerText),
        texErrors: all('mjx-merror, mjx-mtext[style*="color: red"]')
            .map(e => e.closest('mjx-container').textContent),
        brokenImages: all('img').filter(e => !e.naturalWidth).map(e => e.src),
        withoutAlt: all('article img').filter(e => !e.alt || e.alt.endsWith('.png'))
            .map(e => e.src),
        tooWide: document.documentElement.scrollWidth > innerWidth,
        clipped: all('article :is(table, img, pre, mjx-math, svg)').filter(isClipped)
            .map(e => e.src || e.textContent.slice(0, 60)),
        // The figures' text is 10 points at 140 dots to the inch, so this is 9 pixels.
        shrunk: all('article img').filter(e => width(e) < 0.46 * e.naturalWidth).map(e => e.src),
        faint: all('article :is(p, td, th, text, .verdict)').filter(e => width(e) && isFaint(e))
            .map(e => e.textContent.slice(0, 60)),
    };
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    if BUILT:
        return Path(BUILT).absolute()
    build_book(folder := tmp_path_factory.mktemp("book") / "html")
    return folder


@pytest.fixture(scope="module")
def site(html):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=html))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/"
    server.shutdown()
    server.server_close()


@pytest.fixture
def page(site):
    faults = []
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=BROWSER, args=[offline]).new_page()
        page.on("request", lambda r: r.url.startswith((site, "data:")) or faults.append(r.url))
        page.on("response", lambda r: r.status < 400 or faults.append(r.url))
        yield page
    assert faults == [], "requests that left the site or failed"


def look(page, width, theme):
    page.set_viewport_size({"width": width, "height": 900})
    page.evaluate(
        "theme => { document.documentElement.dataset.theme = theme; "
        "document.getAnimations().forEach(animation => animation.finish()) }",
        theme,
    )
    return page.evaluate(INSPECT)


@pytest.mark.parametrize(
    "themes", [("dark", "light"), pytest.param(("light", "dark"), marks=pytest.mark.slow)]
)
def test_every_page(page, site, html, themes):
    @cache
    def source(path):
        return (html / path).read_text(encoding="utf-8")

    def resolves(link):
        parts = urlsplit(link)
        path, anchor = unquote(parts.path[1:]), unquote(parts.fragment)
        return (html / path).is_file() and (not anchor or f'id="{anchor}"' in source(path))

    paths = [path.relative_to(html).as_posix() for path in sorted(html.glob("[!_]*/**/*.html"))]
    assert len(paths) > 30
    faults = {}
    for path in [*paths, "genindex.html"]:
        page.goto(site + path)
        page.evaluate("() => window.MathJax?.startup?.promise")
        found = {
            f"{kind} at {width}, {theme}": fault
            for width, theme in zip([1300, 400], themes, strict=True)
            for kind, fault in look(page, width, theme).items()
        }
        found["debris"] = [match[0] for match in DEBRIS.finditer(page.inner_text("article"))]
        links = set(page.evaluate("[...document.links].map(link => link.href)"))
        found["brokenLinks"] = [a for a in links if a.startswith(site) and not resolves(a)]
        faults |= {f"{path}: {kind}": fault for kind, fault in found.items() if fault}
    assert not faults, "\n".join(f"{place} {fault}" for place, fault in faults.items())


def test_the_menu_opens_on_a_phone(page, site):
    page.set_viewport_size({"width": 400, "height": 900})
    page.goto(site + "book/index.html")
    link = page.locator(".bd-docs-nav a", has_text="Verdicts")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").first.click()
    expect(link).to_be_in_viewport()


def test_on_a_phone_what_scrolls_says_so_and_row_labels_stay(page, site):
    page.set_viewport_size({"width": 400, "height": 900})
    for path, box in [
        ("theory/generalization", "div.math"),
        ("results/generalization_gap", ".aelib-figure"),
        ("results/certificates", ".aelib-table"),
    ]:
        page.goto(f"{site}book/{path}.html")
        wide = page.locator(f"{box}.aelib-scrolls").first
        assert "Scroll" in wide.evaluate("e => getComputedStyle(e, '::before').content")
    first, second = (wide.locator("td").nth(n) for n in (0, 1))
    before = first.bounding_box()["x"], second.bounding_box()["x"]
    wide.evaluate("e => e.scrollLeft = 100")
    assert first.bounding_box()["x"] == pytest.approx(before[0], abs=3)
    assert second.bounding_box()["x"] == pytest.approx(before[1] - 100, abs=3)


def test_search_finds_a_page_by_the_words_of_its_field(page, site):
    wanted = {"Lipschitz": "theory/lipschitz", "anomaly": "anomalies", "outlier": "anomalies"}
    for word, path in wanted.items():
        page.goto(f"{site}search.html?q={word}")
        expect(page.locator(f"#search-results a[href*='{path}.html']").first).to_be_visible()


@pytest.mark.parametrize(
    ("style", "kind"),
    [
        (".aelib-figure { overflow-x: hidden !important }", "clipped"),
        ("article img { max-width: 100% !important }", "shrunk"),
        ("article p { color: #222 !important }", "faint"),
    ],
)
def test_the_inspection_notices_a_fault(page, site, style, kind):
    page.goto(site + "book/results/kae_words.html")
    page.add_style_tag(content=style)
    assert look(page, 400, "dark")[kind]


def test_the_keyboard_flips_figure_2_to_the_published_criteria(page, site):
    criteria = pd.read_csv(sources.PUBLISHED / "fig2_protocols-criteria.csv")
    page.goto(site + "book/results/fig2_protocols.html")
    explorer = page.locator("#protocol-explorer")
    curves = explorer.locator(".panels").inner_html()
    explorer.get_by_label("equal epochs").focus()
    for key in ("ArrowDown", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    rows = criteria.query("budget == 'steps' and pixels == 'grey' and use_bias and loss != 'mse'")
    shown = [item.split() for item in explorer.locator("li").all_inner_texts()]
    assert [words[0] == "met" for words in shown] == rows["holds"].tolist()
    assert [float(words[-1]) for words in shown] == pytest.approx(rows["value"], abs=0.006)
    assert explorer.locator(".panels").inner_html() != curves


def test_after_going_back_figure_2_shows_the_selected_protocol(page, html):
    # From disk, the browser loads the page afresh and then restores the choices.
    plain = page.context.browser.new_page()
    plain.goto((html / "book/results/fig2_protocols.html").as_uri())
    explorer = plain.locator("#protocol-explorer")
    for label in ("equal steps", "grey"):
        explorer.get_by_label(label, exact=True).check()
    findings, curves = explorer.locator("ul").inner_text(), explorer.locator(".panels").inner_html()
    plain.goto((html / "book/results/fig2c_good_set.html").as_uri())
    plain.go_back()
    expect(explorer.get_by_label("equal steps", exact=True)).to_be_checked()
    expect(explorer.locator("ul")).to_have_text(findings, use_inner_text=True)
    assert "not met" in findings and explorer.locator(".panels").inner_html() == curves


@pytest.mark.parametrize("name", ["fig2a_generalization", "fig2b_l2_error"])
def test_the_keyboard_moves_the_margins_of_figure_2(page, site, html, name):
    folder, run = ("your_run", html.parent / "results") if BUILT else ("book/results", None)
    saved = (run or sources.PUBLISHED) / f"{name}-margins.csv"
    if not (BUILT or saved.exists()):
        pytest.skip("the published run has not saved its losses at every margin")
    table = pd.read_csv(saved).query("dataset == dataset[0] and fraction == fraction.max()")
    page.goto(f"{site}{folder}/{name}.html")
    sliders = page.locator("#margin-sliders")

    def check(gamma1, gamma2):
        low, high = (table[table["gamma"] == gamma] for gamma in (gamma1, gamma2))
        bound = high["train_loss"] + 20 / high["m"] ** 0.5
        ratios = [high[column] / high["rms_error"] for column in ("worst_case", "symmetric")]
        shown = [*map(float, re.findall(r"\d+\.\d+", sliders.locator("ul").inner_text()))]
        assert sliders.locator("label span").all_inner_texts() == [f"{gamma1:.2f}", f"{gamma2:.2f}"]
        assert shown[:2] == pytest.approx([low["test_loss"].mean(), bound.mean()], abs=6e-4)
        assert shown[2:] == pytest.approx([each.mean() for each in ratios], abs=6e-3)
        return [panel.inner_html() for panel in sliders.locator("svg").all()]

    a, b = check(0.45, 0.49)
    sliders.get_by_role("slider").first.focus()
    page.keyboard.press("ArrowLeft")
    moved = check(0.44, 0.49)
    assert moved[0] != a and moved[1] == b
    for key in ["Tab", *["ArrowLeft"] * 9]:
        page.keyboard.press(key)
    assert check(0.39, 0.4)[1] != b  # the second margin pushes the first
    page.keyboard.press("Home")
    check(0.01, 0.02)


def test_without_scripts_the_figure_stands_in_for_it(page, site):
    plain = page.context.browser.new_page(java_script_enabled=False)
    plain.goto(site + "book/results/fig2_protocols.html")
    assert plain.locator("#protocol-explorer").is_hidden()
    assert plain.locator("article img").first.is_visible()
