"""Put strokes and tone on paper, in an SVG or in a replay."""
