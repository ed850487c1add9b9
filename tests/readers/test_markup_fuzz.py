"""Whatever is done to a file, its reader gives a document or a coded refusal."""

import random
import re

import pytest

from gistmill.errors import DocumentError
from tests.readers.markup_samples import docx_parts, epub_parts, odt_parts, read, zipped

ROUNDS = 300
PAGE = """<h1>Mud</h1><div class="abstract" style="font-size:9pt"><p>Cod<sup>1</sup> fell.<br>Eel
<a href="#n">[2]</a> rose.</p></div><table><tr><th>A</th><td>قلم</td></tr></table><pre> x</pre>"""
SAMPLES = {
    "markdown": "---\ntitle: Mud\n---\n# A\n\nCod[^1] *fell* $x$.\n\n- a\n> b\n\n"
    "| a |\n|-|\n| b |\n\n"
    "--- ---\n\n[^1]: Note.\n\n!!! note\n    Eel rose.\n\nTerm\n: <b>قلم</b>\n\n$$\nx\n$$",
    "html": "<title>Mud | Site</title><style>.a{font-size:2em}</style>" + PAGE,
    "jats": """<article><front><abstract><p>Cod fell.</p></abstract></front><body><sec><title>A
</title><p>Eel <xref ref-type="bibr">1</xref> rose<sup>2</sup>.<fig/><math><mi>x</mi></math></p>
</sec></body><back><ack><p>Thanks.</p></ack></back></article>""",
    "latex": r"""\def\a#1{b #1}\let\c=\a\newcommand{\d}[2][x]{#1#2}\newenvironment{e}{f}{g}\title{T}
\begin{document}\section{A}\label{s}Cod \c{fell} \d y\cite{k} $x^2$ \'e \ref{s}\xspace\kern 2pt.
\begin{figure}[t]\caption{B}\end{figure}\begin{e}\item[a] h\end{e}\[x\]\input z \end{document}""",
    "rtf": r"""{\rtf1\ansicpg1252{\fonttbl{\f0\fcharset178 A;}}{\stylesheet{\s1 heading 1;}}
\s1 A\par
\pard\fs20\b Cod \u1602?\u1604?\'e9 fell.
\line{\upr{a}{\*\ud{b}}}{\shptxt Eel.}\trhdr\intbl a\cell
\row\pard{\*\x\bin1 y}\uc2\u-10179 ab Eel\tab rose.}""",
    "docx": docx_parts(
        """<w:p><w:pPr><w:pStyle w:val="a"/><w:outlineLvl w:val="1"/></w:pPr><w:r><w:t>A</w:t></w:r>
</w:p><w:tbl><w:tr><w:tc><w:p><w:r><w:rPr><w:sz w:val="20"/><w:rStyle w:val="a"/></w:rPr>
<w:t>Cod fell.</w:t><w:br/></w:r></w:p></w:tc></w:tr></w:tbl>""",
        '<w:style w:styleId="a"><w:basedOn w:val="a"/><w:rPr><w:b/></w:rPr></w:style>',
    ),
    "odt": odt_parts(
        '<text:h text:outline-level="1">A</text:h><text:p text:style-name="a">Cod fell.</text:p>',
        '<style:style style:name="a"><style:text-properties fo:font-size="90%"/></style:style>',
    ),
    "epub": epub_parts({"a": PAGE}, ["a"]),
}


def mutated(data, chance):
    pieces = re.findall(rb"<[^<>]*/>|\\?\w+|.", data, re.DOTALL)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(pieces) + 1)
        others = chance.sample(pieces or [b""], k=1)
        pieces[at : at + chance.choice([0, 1, 1, 5])] = chance.choice(
            [[], others, others * 3, [chance.randbytes(1)]]
        )
    return b"".join(pieces)


def mutated_file(sample, chance):
    if isinstance(sample, str):
        return mutated(sample.encode(), chance)
    if chance.random() < 0.3:
        return mutated(zipped(sample), chance)
    name = chance.choice(list(sample))
    return zipped({**sample, name: mutated(sample[name].encode(), chance)})


@pytest.mark.parametrize("format", SAMPLES)
def test_only_document_errors_escape(format):
    chance, documents = random.Random(format), 0
    for _ in range(ROUNDS):
        try:
            document = read(format, mutated_file(SAMPLES[format], chance))
        except DocumentError:
            continue
        documents += 1
        assert not re.search("[\ufdd0-\ufdd3]", document.text), "a placeholder was left behind"
    assert documents > 0


@pytest.mark.parametrize("format", SAMPLES)
def test_file_of_no_bytes_is_empty(format):
    with pytest.raises(DocumentError) as caught:
        read(format, b"")
    assert caught.value.code == "empty"
