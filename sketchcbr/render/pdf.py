"""A page as a PDF of its true size: the picture without loss, and the caption as text."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from sketchcbr.render.page import Page

if TYPE_CHECKING:
    from fpdf import FPDF

POINT = 25.4 / 72  # mm


def to_pdf(page: Page, plotted: bool) -> bytes:
    """A `plotted` page stays a pen's lines."""
    from fpdf import FPDF  # Slow to import

    width, height = page.on_paper
    pdf = FPDF(format=(width, height))
    pdf.set_creation_date(datetime.fromtimestamp(0, UTC))  # The same input gives the same file.
    pdf.alias_nb_pages("")  # Or "{nb}" in a caption would become a number.
    pdf.set_auto_page_break(False)
    pdf.set_margin(0)
    pdf.add_page()
    if plotted:
        _draw_strokes(pdf, page)
    else:
        bare = replace(page, caption=None)  # With a palette, a coloured page takes a third of the bytes.
        pdf.image(page.medium.indexed(bare.finish(bare.light()), bare.alpha()), 0, 0, width, height)
    if caption := page.caption:
        pdf.add_font("caption", fname=caption.font)
        pdf.set_font("caption", size=caption.size * page.mm / POINT)
        pdf.set_text_shaping(True)
        pdf.set_text_color(*page.lettering)
        pdf.set_xy(0, (caption.y - 0.8 * caption.size) * page.mm)  # A cell's baseline is at 0.8 of its em.
        pdf.cell(width, text=caption.text, align="C")
    return bytes(pdf.output())


def _draw_strokes(pdf: FPDF, page: Page) -> None:
    pdf.set_fill_color(*page.medium.paper)
    for edge in page.outline or [page.corners]:
        pdf.polygon(((edge + 0.5) * page.mm).tolist(), style="F")
    for figure in page.figures:
        for path in figure.strokes.moved(figure.to_page).paths():
            width = float(path[0, 2]) * page.mm
            with pdf.local_context(line_width=width, stroke_cap_style="round", stroke_join_style="round"):
                pdf.set_draw_color(*page.medium.ink)
                pdf.polyline(((path[:, :2] + 0.5) * page.mm).tolist())
