import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest

import exactlearn as el
from exactlearn.render import to_html
from exactlearn.render.mathml import typeset

NOTES = r"""\newcommand{\E}{\mathbb{E}}
Let $Y \sim N(3,1)$. The \emph{risk} of $1$ is
\begin{align*}
\E[(Y-1)^2] &= (3-1)^2 \\ &= 4.
\end{align*}
So $\frac12 + \frac13 \ge 1$. % <script>alert(1)</script> <img src=x> ##[error]
"""
TEXT_IN_FORMULAS = [
    r"\text{<script>alert(1)</script>}",
    r"\text{&#x3C;img src=x&#x3E;}",
    r"\text{</math><img src=x>}",
    r"\href{other.html}{x}",
    r"\style{background:url(x.png)}{x}",
    r"\class{wrong}{x}",
    r'\color{red" onclick="x}{x}',
    r'\hspace{1em" onclick="x}',
    r"\unicode{3C}img",
    r"\verb|<img src=x>|",
    r"\unknown<img src=x>",
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data

    @property
    def is_self_contained(self):
        links = [value for name, value in self.attributes if name == "href" and not value.startswith("#")]
        active = [name for name, _ in self.attributes if name in ("src", "style") or name.startswith("on")]
        return not (links or active or {"script", "img", "link"} & set(self.tags) or "url(x" in self.text)


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes.tex").write_text(NOTES)
    return tmp_path / "notes.tex"


@pytest.mark.parametrize("formula", TEXT_IN_FORMULAS)
def test_a_formula_gives_only_mathematics(formula):
    page = Page(typeset(formula))
    assert page.is_self_contained and page.tags
    assert all(tag == "code" or tag.startswith("m") for tag in page.tags)
    assert not {"class", "mathcolor"} & dict(page.attributes).keys()


@pytest.mark.parametrize(
    ("formula", "shown"),
    [
        (r"a<b\text{<b>}", "a<b<b>"),
        (r"\mathbb R \mathcal F \mathbf 1 \boldsymbol\beta", "ℝℱ𝟏𝜷"),
        (r"\Bigl\{x\Bigr\}", "{x}"),
        (r"\begin{pmatrix}1&2\end{pmatrix}^2 \binom52^3", "(12)2(52)3"),
        (r"X \sim 5\text{\%}", "X∼5%"),
    ],
)
def test_a_formula_keeps_its_characters(formula, shown):
    page = Page(typeset(formula))
    assert (page.tags[0], page.text) == ("math", shown)


@pytest.mark.parametrize(
    "formula", [r"\frac{1}", r"\left( x", "x^", r"\mine{x}", r"\def\a{\a\a}\a", "{" * 2000 + "}" * 2000]
)
def test_what_cannot_be_typeset_is_shown_as_source(formula):
    page = Page(typeset(formula))
    assert (page.tags, page.text) == (["code"], formula)


def test_a_name_in_a_derivation_stays_text():
    name = r"<b>}\&50%$"
    page = Page(to_html.derivation(el.derive(el.Var(el.rv(name, el.Bernoulli(0.25))))))
    assert name in page.text and not {"b", "code"} & set(page.tags)


def test_a_wrong_step_stands_in_its_context(run, notes):
    status, printed, _ = run("check", notes, "--format", "html")
    page = Page(printed)
    assert status == 1 and page.is_self_contained and "##[" not in printed
    assert page.attributes.count(("class", "marked")) == 2
    for part in (
        "The risk of 1 is",
        "𝔼[(Y−1)2]",
        "=4",
        "the left side is 5",
        "likely slip",
        "Y∼N(3,1)",
        "<script>",
    ):
        assert part in page.text


def test_plain_text_is_not_misread_as_latex():
    page = Page(el.check("sqrt(16) + 2**10 = 7", "txt")._repr_html_())
    assert "sqrt(16) + 2**10=7" in "".join(page.text.split("\n  "))


def test_other_steps_are_shown_when_asked_for(run, notes):
    printed = run("check", notes, "--format", "html", "--show", "all")[1]
    assert Page(printed).attributes.count(("class", "finding ok")) == 1


def test_a_file_that_cannot_be_used_is_named_as_text(run):
    status, printed, _ = run("check", "<img src=x>.tex", "--format", "html")
    assert status == 2 and Page(printed).is_self_contained and "<img src=x>.tex" in Page(printed).text


def test_the_report_never_replaces_the_notes(run, notes):
    assert run("check", notes.parent, "-o", notes)[0] == 2
    assert notes.read_text() == NOTES


def test_the_fragment_is_no_whole_page():
    page = Page(el.check("$1+1=3$")._repr_html_())
    assert "math" in page.tags and "body" not in page.tags and "1 wrong" in page.text


def test_help_imports_none_of_it():
    command = [sys.executable, "-X", "importtime", "-m", "exactlearn", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not any(name in imports for name in ("jinja2", "latex2mathml", "markupsafe"))


# A page's own policy forbids scripts, so a frame around it takes the measures, at a phone's width.
MEASURING = """<iframe src="check.html" width="360"></iframe>
<iframe src="reproduce.html" width="360"></iframe>
<script>onload = () => document.body.textContent = [0, 1].map(n => {
  const page = frames[n].document, root = page.documentElement;
  const [above, below] = [...page.querySelector("mfrac").children].map(e => e.getBoundingClientRect());
  return `fits:${root.scrollWidth <= root.clientWidth} stacked:${above.bottom <= below.top}`;
}).join(" ")</script>"""
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_sets_fractions_and_fits_a_narrow_screen(run, notes, tmp_path):
    assert run("check", notes, "--format", "html", "-o", tmp_path / "check.html")[0] == 1
    assert run("reproduce", "reconstruction", "--format", "html", "-o", tmp_path / "reproduce.html")[0] == 0
    examples = Page((tmp_path / "reproduce.html").read_text(encoding="utf-8"))
    assert examples.is_self_contained and "code" not in examples.tags

    (tmp_path / "frame.html").write_text(MEASURING)
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    profile = f"--user-data-dir={tmp_path / 'profile'}"
    command = ["chromium", *FLAGS.split(), *as_root, profile, (tmp_path / "frame.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert shown.count("fits:true stacked:true") == 2
