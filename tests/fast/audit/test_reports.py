"""Every format says the same, and names stay text in each."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from armnn_deploy.audit.audit_report import render_audit
from armnn_deploy.audit.auditing import audit_file
from armnn_deploy.target.board import load_board
from support.binaries import call, installed, json_report
from support.tool import ROOT, WANDBOARD, deploy

ODD = "<img src=x onerror=alert(1)> `a` | [b](c) & ü \x1b[2J"
SHOWN = ODD.replace("\x1b", "\\x1b")
SYMBOL = "</script><script>alert(1)</script>"


@pytest.fixture(scope="module")
def odd(miniature):
    miniature.compile("plain.o", "extern const char odd[300000] = {1};")
    call(miniature.tool("objcopy"), f"--redefine-sym=odd={SYMBOL}", "plain.o", cwd=miniature.folder)
    inputs = ("main.o", "plain.o", "ref_registrar.o", "libarmnn.a")
    return miniature.link(ODD, "-static", *inputs)


def report(file, report_format):
    return deploy("audit", file, "--require", ODD, "--format", report_format, expect=1).stdout


def test_json(odd):
    document = json_report("audit", odd, "--require", ODD, expect=1)
    assert document["file"] == str(odd)
    assert {backend: state["status"] for backend, state in document["backends"].items()} == {
        ODD: "missing",
        "AcmeNeuralProcessor9": "missing",
        "CpuRef": "registered",
    }


def test_text(odd):
    text = report(odd, "text")
    assert SHOWN in text and "\x1b" not in text
    assert text.endswith("The audit failed: 2 errors.\n")


def test_junit(odd):
    (suite,) = ElementTree.fromstring(report(odd, "junit"))
    failed = {
        case.get("name"): case.find("failure") for case in suite if case.find("failure") is not None
    }
    assert list(failed) == ["registrar-missing"]
    assert SHOWN in failed["registrar-missing"].text
    assert (int(suite.get("tests")), int(suite.get("failures"))) == (len(suite), 1)


def test_markdown(odd):
    tokens = MarkdownIt("commonmark").enable("table").parse(report(odd, "markdown"))
    inline = [child for token in tokens for child in token.children or ()]
    assert not {"html_inline", "link_open"} & {child.type for child in inline}
    assert SHOWN in [child.content for child in inline]


def test_a_file_without_armnn_has_nothing_to_judge(workshop, program):
    app = workshop.link("app", "-static", workshop.compile("app.o", "int main() {}"))
    for report_format in ("text", "html", "junit", "markdown"):
        said = deploy("audit", app, "--format", report_format).stdout
        assert "Nothing to judge" in said and "passed" not in said
    assert not json_report("audit", app, expect=0)["holds_armnn"]
    assert json_report("audit", app, "--require", "CpuRef", expect=1)
    assert audit_file(program).holds_armnn
    assert not audit_file(Path(installed("ls"))).holds_armnn


def test_a_file_name_that_is_not_utf8(program, tmp_path):
    (link := tmp_path / os.fsdecode(b"caf\xe9")).symlink_to(program)
    for report_format in ("text", "json", "html", "junit", "markdown"):
        assert "caf" in deploy("audit", link, "--format", report_format).stdout


def test_every_rule_has_a_section_in_the_docs(miniature, program, tmp_path):
    dynamic = miniature.link("ruled", "main.o", "libarmnn.a")
    options = {"board": load_board(WANDBOARD), "static": True, "max_size": 1, "sysroot": tmp_path}
    files = (program, dynamic, miniature.folder / "libarmnn.a")
    rules = {rule for file in files for rule in audit_file(file, **options).rules}
    documented = re.findall(r"^### `(.+)`", (ROOT / "docs" / "audit.md").read_text(), re.MULTILINE)
    assert rules == set(documented)


def test_the_page_in_a_browser(odd, browser, tmp_path):
    page = render_audit(audit_file(odd), "html", savings=[(ODD, 1234)], kept=[ODD])
    (path := tmp_path / "audit.html").write_text(page)
    browser.get(path.as_uri())

    def all_of(selector):
        return browser.find_elements("css selector", selector)

    assert all_of("h1")[0].text == f"failed {SHOWN}"
    assert "1,234" in all_of("#savings")[0].text and all_of("#kept")[0].text == SHOWN

    areas = [box.rect["width"] * box.rect["height"] for box in all_of("#treemap button")]
    frame = all_of("#treemap")[0].rect
    assert sum(areas) == pytest.approx(frame["width"] * frame["height"], rel=0.02)
    for _ in range(2):
        all_of("#treemap button")[0].click()
    assert all_of("#treemap button")[0].text.startswith(f"{SYMBOL}: 300,000 bytes")
    all_of("#trail button")[0].click()
    assert len(all_of("#treemap button")) == len(areas)

    assert browser.title == f"Audit of {SHOWN}" and not all_of("img")
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
