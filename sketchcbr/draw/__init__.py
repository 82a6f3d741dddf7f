"""Stages 5 and 6: turn the expected sketch into strokes, and exaggerate them."""
