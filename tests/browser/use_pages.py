"""Usage: use_pages.py chromium|firefox. Uses the pages in this folder as a reader would."""

import json
import sys

from browsers import Chromium, Firefox

MARKUP = "</script>"


def load(path):
    return json.load(open(path))


def count(text):
    return int(text.replace(",", "").replace("≈", ""))


def heading(browser):
    return browser.texts("h2")[0]


def figures_are_those_of_the_csv(browser):
    browser.open("page.html", "#view=functions&functions-rows=9999")
    shown = sorted((row[3].split(".")[0], *map(count, row[4:8])) for row in browser.rows("#functions"))
    assert shown == sorted((row["function"].split(".")[0].split("<img")[0], row["calls"], row["instructions"], row["mispredicts"], row["cycles"])
                           for row in load("functions.json")["rows"])
    browser.open("page.html", "#view=branches&branches-rows=9999")
    rows, report = browser.rows("#branches"), load("report.json")
    assert sum(count(row[0]) for row in rows) == report["summary"]["mispredicts"]
    assert sum(count(row[2]) for row in rows) == sum(row["executed"] for row in report["rows"])


def the_mouse_leads_from_the_flame_graph_to_a_branch(browser):
    browser.open("page.html")
    assert "Mispredictions take" in browser.texts(".verdict p")[1]
    browser.click(".flame a", MARKUP)
    assert heading(browser).startswith(MARKUP)
    assert [row[2:] for row in browser.rows("#callers")] == [["99,999", "main"]]
    assert browser.texts(".listing [aria-current] .text")[0].startswith("    if (x >> 63) sink = 1; // </script><img src=x>")
    assert browser.value("document.querySelector('.listing [aria-current]').getBoundingClientRect().bottom < innerHeight")
    assert browser.value("document.querySelectorAll('img:not([src^=data])').length") == 0
    browser.click(".listing a", "random")
    assert heading(browser).startswith("=1+1\\x1b[31m.c:3 in </script>")
    assert browser.texts(".advice")[0].startswith("Make it branchless")
    assert len(browser.rows("#approaches")) >= 2
    browser.click(".choices a", "Machine code")
    assert browser.texts(".listing [aria-current] .text")[0].startswith("j")
    browser.click("h2 a")
    browser.click("#callers td a", "main")
    assert browser.value("document.querySelector('.graph img').naturalWidth") > 0
    assert "An edge profile" in " ".join(browser.texts("main p"))


def the_keyboard_reaches_all(browser):
    browser.open("page.html")
    for _ in range(10):
        if not browser.value("document.activeElement.matches('.flame a')"):
            browser.press("Tab")
    browser.press(*["ArrowDown"] * 12, "Enter")
    assert heading(browser).startswith(MARKUP)
    browser.press("/", *"RANDOM", "ArrowDown", "Enter")
    assert heading(browser).startswith(MARKUP)


def every_state_has_an_address(browser):
    browser.open("page.html", "#view=functions")
    first = browser.rows("#functions")
    browser.click("th a", "Function")
    browser.click(".choices a", "Misses")
    browser.click("nav a", "Dark" if "Dark" in browser.texts("nav a") else "Light")
    chosen, theme = browser.rows("#functions"), browser.value("document.documentElement.dataset.theme")
    assert chosen != first
    browser.reload()
    assert (browser.rows("#functions"), browser.value("document.documentElement.dataset.theme")) == (chosen, theme)
    browser.press("/", *"main")
    browser.reload()
    assert browser.value("search.value") == "main" and "main" in [row[3] for row in browser.rows("#functions")]
    browser.back()
    assert browser.rows("#functions") == chosen
    for _ in range(3):
        browser.back()
    assert browser.rows("#functions") == first


def search_covers_all_that_ran(browser):
    cheapest = load("report.json")["rows"][-1]
    browser.open("page.html", f"#q={cheapest['address']}")
    assert cheapest["function"] in [row[-1] for row in browser.rows("#branches")]


def a_phase_shows_its_functions_and_branches(browser):
    browser.open("page.html", "#view=time")
    browser.click(".lane a:last-child")
    assert MARKUP in browser.texts("#phase-functions td a")
    assert browser.rows("#phase-branches")[0][1] == "random"
    assert any(row[2] == "store value" and row[3] == "constant 0x1" for row in browser.rows("#memory"))


def nothing_is_lost_when_narrow(browser):
    browser.resize(800, 900)
    for address in ("", "#view=functions", "#view=branches", "#view=time", "#branch=0"):
        browser.open("page.html", address)
        assert browser.value("[document.documentElement, ...document.querySelectorAll('.scroll')].every((box) => box.scrollWidth <= box.clientWidth)"), address
    browser.resize(1400, 900)


def a_filtered_page_says_so(browser):
    browser.open("filtered.html", "#view=functions")
    assert browser.texts(".warning") == ["Filtered: --module =app"]
    assert {row[-1] for row in browser.rows("#functions")} == {"=app"}


def two_builds_lie_side_by_side(browser):
    browser.open("diff.html")
    expected = load("diff.json")["rows"][0]
    assert [count(cell) for cell in browser.rows("#functions")[0][1:3]] == [expected["old_cycles"], expected["new_cycles"]]
    assert "--shrank" in browser.value(f"[...document.querySelectorAll('.flame a')].find((a) => a.text === {json.dumps(MARKUP)}).style.background")
    browser.click(".flame a", MARKUP)
    assert len(browser.texts(".listing")) == 2 and browser.rows("#lines")[0][4].endswith(".c:3")


def a_sweep_has_a_falling_line_for_each_family(browser):
    browser.open("sweep.html")
    charts = browser.value("Object.values(Chart.instances).map((chart) => chart.data.datasets.map(({label, data}) => [label, data]))")
    assert [[label for label, _ in chart] for chart in charts] == [["gshare", "bimodal", "always-taken"], ["btb"]]
    results = {row["predictor"]: row for row in load("sweep.json")["rows"]}
    line = charts[0][0][1]
    assert all(a["x"] < b["x"] and a["y"] > b["y"] for a, b in zip(line, line[1:]))
    assert line[-1]["y"] == min(row["mpki"] for name, row in results.items() if name.startswith("gshare"))
    assert {point["y"] for point in charts[0][2][1]} == {results["always-taken"]["mpki"]}


with {"chromium": Chromium, "firefox": Firefox}[sys.argv[1]]() as chosen_browser:
    for check in (figures_are_those_of_the_csv, the_mouse_leads_from_the_flame_graph_to_a_branch, the_keyboard_reaches_all,
                  every_state_has_an_address, search_covers_all_that_ran, a_phase_shows_its_functions_and_branches,
                  nothing_is_lost_when_narrow, a_filtered_page_says_so, two_builds_lie_side_by_side,
                  a_sweep_has_a_falling_line_for_each_family):
        print(check.__name__, flush=True)
        check(chosen_browser)
