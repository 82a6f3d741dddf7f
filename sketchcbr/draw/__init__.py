"""Turn the expected sketch into strokes, and exaggerate them."""
