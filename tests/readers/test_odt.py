from tests.readers.markup_samples import headings, odt_parts, prose, read, refusal, zipped

BODY = "<text:p>The board approved the new pier.</text:p>"


def read_body(body, styles=""):
    return read("odt", zipped(odt_parts(body, styles)))


def test_title_and_headings_come_from_styles_and_outline_levels():
    styles = """<style:style style:name="Title" style:family="paragraph"/>
        <style:style style:name="P1" style:family="paragraph" style:parent-style-name="Title"/>"""
    body = f"""<text:p text:style-name="P1">Annual report</text:p>
        <text:h text:outline-level="1">Costs</text:h>{BODY}
        <text:h text:outline-level="2">Fuel</text:h>{BODY}"""
    document = read_body(body, styles)
    assert (document.title, headings(document)) == ("Annual report", [("Costs", 1), ("Fuel", 2)])


def test_bold_line_is_a_heading():
    styles = """<style:style style:name="T1" style:family="text">
        <style:text-properties fo:font-weight="bold"/></style:style>"""
    line = '<text:p><text:span text:style-name="T1">what it costs</text:span></text:p>'
    document = read_body(f"{BODY * 3}{line}{BODY}", styles)
    assert headings(document) == [("what it costs", 1)]


def test_notes_comments_deletions_contents_and_tables_stay_out():
    body = """<text:tracked-changes><text:p>The fee was ten euros.</text:p></text:tracked-changes>
        <text:table-of-content><text:p>Fees and charges</text:p></text:table-of-content>
        <text:p>The fee<text:note><text:note-citation>1</text:note-citation><text:p>Net.</text:p>
        </text:note> is<text:s/>twelve<office:annotation><text:p>Sure?</text:p></office:annotation>
        euros.</text:p>
        <table:table><table:table-row><table:table-cell><text:p>Oslo</text:p></table:table-cell>
        <table:table-cell><text:p>Open</text:p></table:table-cell></table:table-row></table:table>"""
    assert prose(read_body(body)) == "The fee is twelve euros."


def test_text_box_and_embedded_formula_are_read():
    parts = odt_parts(
        f"""<text:p>The area <draw:text-box>{BODY}</draw:text-box>is
        <draw:object href="./Object 1"/> in all cases.</text:p>"""
    )
    parts["Object 1/content.xml"] = "<math><msup><mi>r</mi><mn>2</mn></msup></math>"
    expected = "The board approved the new pier. The area is r² in all cases."
    assert prose(read("odt", zipped(parts))) == expected


def test_encrypted_file_is_refused():
    parts = {
        "META-INF/manifest.xml": "<m><e><encryption-data/></e></m>",
        "content.xml": b"\x9c\x01",
    }
    assert refusal("odt", zipped(parts)).code == "password_protected"


def test_spreadsheet_is_refused():
    parts = {"content.xml": "<content><body><spreadsheet/></body></content>"}
    assert refusal("odt", zipped(parts)).code == "unsupported_format"
