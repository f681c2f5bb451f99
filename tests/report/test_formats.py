"""One report in every format: the same numbers, and a file's text only ever as text."""

import re
import zipfile
from functools import cache
from io import BytesIO

import docx
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from pypdf import PdfReader

import ceda_core as ceda
from ceda_core import work
from ceda_core.analysis.treatment import arm_effects
from ceda_core.cli import main
from ceda_core.demos import DEMOS
from ceda_core.recipe import Categories, ColumnChoice, Design, Pin, Recipe, Sharing, Treatment
from ceda_core.report import Prose
from ceda_core.report.compose import chosen
from pages.report.preview import printed_table
from tests.report.pins import studied
from tests.report.wards import RECIPES, tables, ward

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

NUMBER = re.compile(r"−?\d[\d,]*(?:\.\d+)?%?")
MARKUP = ['#panic("x") $a^2$ *b*', "{=1+1} <w:br/> &amp;", "\\alpha\x07 </svg>", "吸烟 Возраст ذكر"]


def shared(recipe, **sharing):
    return recipe.model_copy(update={"sharing": Sharing(**sharing)})


def ward_with(**choices):
    return ward().drop(columns="site"), RECIPES["binary"].model_copy(update=choices)


def sampled(**design):
    table, recipe = ward_with(design=Design(**design))
    return table.assign(w=1 + table.index % 4, unit=table.index % 18).drop(
        columns=list({"w", "unit"} - set(design.values()))
    ), recipe


STUDIES = {
    "competing": lambda: (ward("competing"), RECIPES["competing"]),
    "adjusted": lambda: ward_with(adjust=("weight",)),
    "number": lambda: (
        ward().assign(weight=lambda t: t["weight"] + 6 * (t["smoker"] == "Yes")),
        Recipe(response=Categories(columns=("weight",))),
    ),
    "survey": lambda: sampled(weights="w", cluster="unit"),
    "sites": lambda: sampled(cluster="unit"),
    "case-control": lambda: sampled(case_control=True),
    "exposure": studied,
    "fused": lambda: (ward("fused"), RECIPES["fused"]),
    "sub-collection": lambda: ward_with(subcollection=("F",)),
    "counted rows": lambda: sampled(frequency="w"),
    "timed survey": lambda: (
        ward("timed").assign(w=lambda t: 1 + t.index % 4),
        RECIPES["timed"].model_copy(update={"design": Design(weights="w")}),
    ),
    "trial of a number": lambda: (
        STUDIES["number"]()[0],
        Recipe(response=Categories(columns=("weight",)), treatment=Treatment("sex", control="F")),
    ),
} | {name: lambda demo=demo: (demo.table(), demo.recipe) for name, demo in DEMOS.items()}

QUICK = ("competing", "number", "survey", "exposure")


def squeezed(text):
    return re.sub(r"[\s\u200b]", "", text)


def pdf_text(content):
    pages = (page.extract_text() for page in PdfReader(BytesIO(content)).pages)
    return squeezed("".join(re.sub(r"\s\d+\s*$", "", page) for page in pages))


def words_of(component):
    if isinstance(component, list):
        return "".join(map(words_of, component))
    return component if isinstance(component, str) else words_of(component.children)


def in_sheet(printed, row):
    """Whether a printed number is in a row of the workbook, as text or with more digits."""
    scale, digits = 100 if "%" in printed else 1, len(printed.rstrip("%").partition(".")[2])
    value = float(printed.replace("−", "-").replace(",", "").rstrip("%"))
    numbers = np.array([cell for cell in row if not isinstance(cell, str)], float)
    # A difference of risks is printed in points, and a share that returns to a twentieth.
    near = np.abs(np.append(scale * numbers, 100 * numbers) - value) <= 0.5001 * 10**-digits
    return near.any() or any(printed in cell for cell in row if isinstance(cell, str))


def alike_in_every_format(report):
    """Checks its tables and prose, and returns the whole text of each format."""
    report = report.arranged(Sharing(left_out=[drawn.key for drawn in report.figures]))
    page, word = (
        BeautifulSoup(report.html(), "html.parser"),
        docx.Document(BytesIO(report.file(".docx"))),
    )
    pdf = pdf_text(report.file(".pdf"))
    sheets = pd.read_excel(BytesIO(report.workbook()), None, engine="calamine", dtype=object)

    grids = [grid for each in report.tables for grid in each.grids]
    for grid, in_page, in_word in zip(grids, page.select("table"), word.tables, strict=True):
        rows = [row.cells for row in grid.rows]
        assert [
            tuple(c.text for c in row.select("th, td")) for row in in_page.select("tbody tr")
        ] == rows
        cells = [tuple(cell.text for cell in row.cells) for row in in_word.rows[1:]]
        assert [own[: len(row)] for own, row in zip(cells, rows, strict=True)] == rows
        assert words_of(printed_table(grid)) == "".join(map("".join, [grid.header, *rows]))
        assert all(squeezed("".join(row)) in pdf for row in rows)
    for each in report.tables:
        for grid in each.grids:
            rows = (row.cells for row in grid.rows if len(row.cells) > 1)
            for cells, row in zip(rows, sheets[each.title].to_numpy(), strict=False):
                figures = zip(grid.header[grid.labels :], cells[grid.labels :], strict=True)
                exact = " ".join(c for h, c in figures if h != "Returns" and not set(c) & set("<>"))
                assert all(in_sheet(number, row) for number in NUMBER.findall(exact)), cells

    about = "".join(sheets["About"].iloc[:, 0])
    texts = [*map(squeezed, [page.main.text, "".join(p.text for p in word.paragraphs), about]), pdf]
    prose = [p.text for part in report.parts if isinstance(part, Prose) for p in part.paragraphs]
    assert all(squeezed(sentence) in text for sentence in prose for text in texts)
    return texts


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK)) for name in STUDIES]
)
def test_every_format_and_the_pages_have_the_same_numbers(name):
    table, recipe = STUDIES[name]()
    search = ceda.SearchOptions.of(recipe.search)
    with work.remembering():
        report = ceda.make_report(table, shared(recipe, hide_up_to=0))
        alike_in_every_format(ceda.make_report(table, recipe))
        cohort = chosen(ceda.build(table, recipe), recipe)
        findings = ceda.findings(cohort, search=search)
        model = work.reuse(ceda.regress, cohort, seed=search.seed)
        effects = cohort.study.arms and work.reuse(arm_effects, cohort).table
    texts, measure = alike_in_every_format(report), cohort.response.measure

    # A sub-collection's page, like its report, says where the whole cohort differs.
    cards = [c for c in findings.cards if not (cohort.conditions and "differs" in c.title)]
    for sentence in (*(c.headline for c in cards), *(p.text for c in cards for p in c.points)):
        assert all(squeezed(sentence) in text for text in texts), sentence
    printed = {
        key: {cell for grid in each.grids for row in grid.rows for cell in row.cells}
        for key, each in tables(report).items()
    }
    ratios = model.table[["ratio", "low", "high"]].dropna().to_numpy()
    assert {model.effect.text(*row) for row in ratios} <= printed["ratios"]
    for row in findings.top.to_dict("records"):
        assert measure.expected(row) in printed["confirmed-groups"]
    if cohort.study.arms:
        assert set(map(ceda.text.p_value, effects["p_value"])) <= printed["treatment-effect"]
        assert set(effects["arm_n"]) == set(
            tables(report)["treatment-effect"].frame["Arm, patients"]
        )


@cache
def marked_up():
    table = ward().replace({"kind": dict(zip(["<b>x</b>", "</script>"], MARKUP, strict=False))})
    labels = {"smoker": ColumnChoice(label=MARKUP[2]), "sex": ColumnChoice(label=MARKUP[3])}
    pins = [Pin(figure="table", features=("kind", "smoker"))]
    recipe = Recipe(response=RECIPES["binary"].response, columns=labels)
    report = ceda.make_report(table, shared(recipe, hide_up_to=0, pins=pins))
    return report.arranged(Sharing(left_out=[drawn.key for drawn in report.figures[1:-1]]))


def test_markup_stays_text_in_word_and_pdf():
    report = marked_up()
    word = docx.Document(BytesIO(report.file(".docx")))
    cells = {cell.text for row in word.tables[0].rows for cell in row.cells}
    assert {each.replace("\x07", " ") for each in MARKUP} | {"=1+1"} <= cells
    fields = {field.split()[0] for field in word.element.xpath("//w:fldSimple/@w:instr")}
    assert fields == {"SEQ"}
    pdf = pdf_text(report.file(".pdf"))
    assert all(squeezed(each.replace("\x07", "")) in pdf for each in [*MARKUP[:3], "Возраст"])


def test_word_has_styles_real_tables_and_numbered_captions():
    report = marked_up()
    word = docx.Document(BytesIO(report.file(".docx")))
    headings = [p.text for p in word.paragraphs if p.style.name == "Heading 1"]
    assert headings == ["Findings", "Methods", "Results", "Tables", "Figures", "Supplement"]
    captions = [
        "".join(p._p.xpath(".//w:t/text()")) for p in word.paragraphs if p.style.name == "Caption"
    ]
    labels = [part.label for part in report.parts if hasattr(part, "label")]
    assert [each.partition(".")[0] for each in captions] == labels
    assert len(word.inline_shapes) == 2 and len(word.element.xpath("//w:tblHeader")) == len(
        word.tables
    )


@pytest.mark.parametrize("width", [85, 176])
def test_the_bundle_has_live_text_and_600_dpi_at_a_journals_width(width):
    report = marked_up()
    report = report.arranged(report.sharing.model_copy(update={"figure_width": width}))
    bundle = zipfile.ZipFile(BytesIO(report.file(".zip")))
    legends = bundle.read("legends.txt").decode()
    # The flow fits a column. A table of nine columns does not, and its text is not shrunk.
    for number, millimetres, words in (1, width, "n=897"), (2, 176, "{=1+1}"):
        pdf, png = (bundle.read(f"figure-{number}.{kind}") for kind in ("pdf", "png"))
        [page], image = PdfReader(BytesIO(pdf)).pages, Image.open(BytesIO(png))
        assert page.mediabox.width == pytest.approx(millimetres * 72 / 25.4, abs=0.1)
        assert words in squeezed(page.extract_text()) and not page.images
        assert image.width == pytest.approx(millimetres * 600 / 25.4, abs=1)
        assert image.info["dpi"] == pytest.approx((600, 600), abs=0.1)
    assert ("does not fit in 85 mm" in legends) == (width == 85)


def test_parts_are_chosen_and_ordered_and_the_text_follows():
    report = marked_up()
    assert "See Table 2." in report.html()
    moved = report.arranged(Sharing(order=["ratios", "baseline"], left_out=["findings", "ranking"]))
    assert [each.key for each in moved.tables[:2]] == ["ratios", "levels"]
    assert tables(moved)["ratios"].label == "Table 1" and "ranking" not in tables(moved)
    assert "estimated for 5 features. See Table 1." in moved.html()
    covered = " ".join(tables(moved)["checklist"].frame["Item"])
    assert "18. Key results" not in covered and "16. Main results" in covered


@pytest.mark.parametrize(
    ("style", "ratio", "p_value", "never"),
    [
        ("jama", r"\d\.\d\d \(\d\.\d\d-\d", "<.001", r"\d% to \d|[<≤]0\.0"),
        ("lancet", r"\d·\d\d \(\d·\d\d–\d", "<0·0001", r"\d% to \d|\d\.\d%"),
        ("nejm", r"\d\.\d\d \(\d\.\d\d to \d", "<0.001", r"\bp-value"),
    ],
)
def test_a_house_style_reaches_text_tables_and_figures_and_nothing_else(
    style, ratio, p_value, never
):
    report = ceda.make_report(ward(), shared(RECIPES["binary"], style=style))
    page = BeautifulSoup(report.html(), "html.parser")
    assert re.search(ratio, page.find(id="ratios").text) and p_value in page.find(id="ratios").text
    assert not re.findall(never, page.main.text + page.find(id="plots").text)
    assert ceda.text.ratio(1.5, 1.2, 2) == "1.50 (1.20 to 2.00)"


@pytest.mark.parametrize(
    ("style", "written"),
    [
        ("jama", ["<.001", "<.001", ".003", ".03", ".32", ">.99"]),
        ("lancet", ["<0·0001", "0·00032", "0·0032", "0·032", "0·32", "0·99"]),
        ("nejm", ["<0.001", "<0.001", "0.003", "0.03", "0.32", "0.99"]),
    ],
)
def test_p_values_follow_each_journals_instructions(style, written):
    with ceda.text.styled(ceda.text.STYLES[style]):
        assert list(map(ceda.text.p_value, [3.2e-5, 3.2e-4, 0.0032, 0.032, 0.32, 0.993])) == written


def test_a_trial_gets_consort_and_its_arms_and_keeps_the_search_apart():
    demo = DEMOS["indomethacin"]
    report = ceda.make_report(demo.table(), demo.recipe)
    own = tables(report)
    assert own["checklist"].caption.startswith("CONSORT")
    assert own["treatment-effect"].grids[0].rows[0].cells[1:3] == ("27 / 295", "52 / 307")
    assert [name.partition("(")[2] for name in own["baseline"].frame][3:5] == [
        "n = 307)",
        "n = 295)",
    ]
    assert "p-value" not in own["baseline"].frame
    _, fixed, searched = next(p for p in report.parts if p.key == "results").paragraphs
    assert "0.54 (0.35 to 0.83)" in fixed.text and "Post hoc" in searched.text


def test_the_command_writes_word_and_the_figures_in_a_style(tmp_path):
    ward()[["sex", "died"]].to_csv(tmp_path / "ward.csv", index=False)
    flags = ["--out", tmp_path / "r.docx", "--figures", tmp_path / "f.zip", "--style", "lancet"]
    assert main(["report", *map(str, [tmp_path / "ward.csv", "--response", "died", *flags])]) == 0
    assert "·" in docx.Document(tmp_path / "r.docx").tables[0].rows[-1].cells[1].text
    assert "figure-1.pdf" in zipfile.ZipFile(tmp_path / "f.zip").namelist()
