"""Stage 7: turn the clean pencil portrait into the artist's own marks."""
