"""PDF: characters on pages become lines, lines paragraphs, and paragraphs an outline."""

from gistmill.outline import Outline


def read_pdf(data: bytes) -> Outline:
    # Imported late, so that asking whether OCR is available loads neither PDFium nor numpy.
    from gistmill.readers.pdf.reader import pdf_outline

    return pdf_outline(data)
