"""A page as a PDF of its true size: the picture without loss, and the caption as text."""

from dataclasses import replace
from datetime import UTC, datetime

from PIL import Image

from sketchcbr.render.page import Page

POINT = 25.4 / 72  # mm


def to_pdf(page: Page, sheet: tuple[float, float] | None = None) -> bytes:
    """`sheet` gives the short and long side in mm, of which whole pixels fall a little short."""
    from fpdf import FPDF  # Slow to import

    width, height = (side * page.mm for side in page.size)
    if sheet:
        width, height = sheet[:: -1 if width > height else 1]
    pdf = FPDF(format=(width, height))
    pdf.set_creation_date(datetime.fromtimestamp(0, UTC))  # The same input gives the same file.
    pdf.alias_nb_pages("")  # Or "{nb}" in a caption would become a number.
    pdf.set_auto_page_break(False)
    pdf.set_margin(0)
    pdf.add_page()
    bare = replace(page, caption=None)
    picture = page.medium.indexed(bare.finish(bare.light()))
    if (alpha := page.alpha()) is not None:
        picture.putalpha(Image.fromarray(alpha))
    pdf.image(picture, 0, 0, width, height)
    if caption := page.caption:
        pdf.add_font("caption", fname=caption.font)
        pdf.set_font("caption", size=caption.size * page.mm / POINT)
        pdf.set_text_shaping(True)
        pdf.set_text_color(*page.lettering)
        pdf.set_xy(0, (caption.y - 0.8 * caption.size) * page.mm)  # A cell's baseline is at 0.8 of its em.
        pdf.cell(width, text=caption.text, align="C")
    return bytes(pdf.output())
