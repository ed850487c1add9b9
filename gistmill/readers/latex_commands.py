"""What the commands and environments of LaTeX and its common packages do to the text."""

import unicodedata
from functools import lru_cache

from pylatexenc.latex2text import get_default_latex_context_db

from gistmill.readers.paragraphs import name_set


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


HEADINGS = {
    "\\part": 1,
    "\\chapter": 2,
    "\\section": 3,
    "\\subsection": 4,
    "\\subsubsection": 5,
    "\\paragraph": 6,
    "\\subparagraph": 7,
}
TITLES = _commands("title Title icmltitle")
DEFINITIONS = _commands(
    "def gdef edef xdef let newcommand renewcommand providecommand DeclareRobustCommand "
    "DeclareMathOperator newenvironment renewenvironment"
)
INCLUDES = _commands("input include subfile import subimport")
NOTES = _commands("footnote footnotemark footnotetext thanks endnote marginpar todo footcite")
REFERENCES = _commands("ref eqref pageref autoref cref Cref vref subref")
NOUN_CITATIONS = _commands("citet Citet textcite Textcite citeauthor newcite citeA")
PARAGRAPH_ENDS = _commands("par maketitle newpage clearpage bigskip medskip")
NUDGES = _commands("kern raise lower")  # they move letters within a word
TAKE_A_LENGTH = NUDGES | _commands(
    "vskip hskip looseness parskip parindent baselineskip itemsep tabcolsep penalty"
)
CONDITIONS = _commands("if ifx ifnum ifdim ifcase ifdefined ifmmode iftrue iffalse ifodd ifpdf")

# How many arguments hold no text. Any that follow are read as text, as are an unknown command's.
SETTINGS = {
    **dict.fromkeys(
        _commands(
            "author date affiliation affil address institute email keywords orcid orcidID inst "
            "authorrunning titlerunning shorttitle icmltitlerunning icmlkeywords subtitle pacs "
            "subjclass ccsdesc documentclass usepackage RequirePackage usetikzlibrary tikzset "
            "includegraphics includepdf graphicspath lstinputlisting lstset hypersetup geometry "
            "bibliography bibliographystyle addbibresource nocite index vspace hspace phantom "
            "vphantom hphantom color textcolor colorbox cellcolor rowcolor pagestyle thispagestyle "
            "pagenumbering captionsetup linespread setstretch selectlanguage foreignlanguage "
            "hypertarget hyperlink raisebox scalebox rotatebox parbox stepcounter refstepcounter "
            "newcounter newlength theoremstyle setlist markright cline cmidrule sout ding "
            "fontfamily includeonly setmainfont setmainlanguage setotherlanguage newif tag "
            "IEEEauthorblockN IEEEauthorblockA received accepted journal cortext fntext ead "
            "printAffiliationsAndNotice"
        ),
        1,
    ),
    **dict.fromkeys(
        _commands(
            "setlength addtolength setcounter addtocounter fontsize rule resizebox multicolumn "
            "multirow markboth icmlauthor icmlaffiliation icmlcorrespondingauthor icmlsetsymbol "
            "newtheorem addtocontents numberwithin newfontfamily fcolorbox"
        ),
        2,
    ),
    **dict.fromkeys(_commands("definecolor addcontentsline"), 3),
}
# Commands that are macros in effect: how many arguments each takes, and what it becomes.
SHORTHANDS = {
    "\\texorpdfstring": (2, "#1"),
    "\\ensuremath": (1, r"\(#1\)"),
    "\\enquote": (1, "“#1”"),
    "\\IEEEPARstart": (2, "#1#2"),
    "\\lettrine": (2, "#1#2"),
    "\\abstract": (1, r"\begin{abstract}#1\end{abstract}"),
    "\\caption": (1, r"\begin{caption}#1\end{caption}"),
    "\\captionof": (2, r"\begin{caption}#2\end{caption}"),
    "\\SI": (2, "#1 #2"),
    "\\qty": (2, "#1 #2"),
    **dict.fromkeys(_commands("frac dfrac tfrac nicefrac"), (2, "#1/#2")),
}

DISPLAY_FORMULAS = name_set(
    "equation align alignat flalign gather multline eqnarray displaymath IEEEeqnarray"
)
# Floats, with the name under which each is numbered.
FLOATS = {
    **dict.fromkeys(("figure", "wrapfigure", "sidewaysfigure", "teaserfigure"), "Figure"),
    **dict.fromkeys(("table", "wraptable", "sidewaystable", "longtable"), "Table"),
    "algorithm": "Algorithm",
}
ASIDES = name_set(
    "caption tabular tabularx tabulary tabbing algorithmic thebibliography CSLReferences keyword "
    "keywords IEEEkeywords titlepage icmlauthorlist IEEEbiography Shaded alltt acknowledgments "
    "acknowledgements acknowledgment acknowledgement acks ack"
)
STATEMENTS = name_set("theorem lemma proposition corollary definition remark example")
DRAWINGS = frozenset(("tikzpicture", "picture", "pspicture", "tikzcd"))
LISTS = frozenset(("itemize", "enumerate", "description"))
INLINE_ENVIRONMENTS = frozenset(("otherlanguage", "english", "math"))
ENVIRONMENT_SETTINGS = {
    **dict.fromkeys(("tabular", "longtable", "minipage", "multicols", "subfigure", "spacing"), 1),
    **dict.fromkeys(("thebibliography", "otherlanguage", "adjustbox"), 1),
    **dict.fromkeys(("tabularx", "wrapfigure", "wraptable", "adjustwidth", "list"), 2),
}

_ACCENTS = {
    "`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304", "u": "\u0306",
    ".": "\u0307", '"': "\u0308", "r": "\u030a", "H": "\u030b", "v": "\u030c", "d": "\u0323",
    "c": "\u0327", "k": "\u0328",
}  # fmt: skip
ACCENTS = {"\\" + name: accent for name, accent in _ACCENTS.items()}
_OPERATORS = "log ln exp sin cos tan min max sup inf lim arg det dim mod"
_SYMBOLS = {
    **{sign: sign for sign in "%&$#_{}"},
    **{name: f" {name} " for name in _OPERATORS.split()},
    **dict.fromkeys((" ", "\n", ",", ";", ":", "quad", "qquad", "hfill", "and"), " "),
    **dict.fromkeys(("-", "/", "!", "@", "left", "right", "today", "maketitle"), ""),
    "LaTeX": "LaTeX",
    "TeX": "TeX",
    "textbackslash": "\\",
    "textless": "<",
    "textgreater": ">",
    "textquotesingle": "'",
    "textasciitilde": "~",
    "bmod": " mod ",
    "sqrt": "√",
    "percent": "%",
}
_KNOWN_COMMANDS = get_default_latex_context_db()


@lru_cache(maxsize=1024)
def symbol(command: str) -> str | None:
    """The character that a command such as `\\alpha` prints."""
    if command[1:] in _SYMBOLS:
        return _SYMBOLS[command[1:]]
    text = getattr(_KNOWN_COMMANDS.get_macro_spec(command[1:]), "simplify_repl", None)
    return text if isinstance(text, str) and 0 < len(text) <= 2 and "%" not in text else None


def is_operator(symbol: str) -> bool:
    return len(symbol) == 1 and symbol in "≤≥≠≈≡∈⊂⊆×·→⇒"


def accented(letters: str, command: str) -> str:
    letters = letters.replace("\\", "")  # the dotless \i and \j
    if not letters:
        return command[1:]
    return unicodedata.normalize("NFC", letters[:1] + ACCENTS[command] + letters[1:])
