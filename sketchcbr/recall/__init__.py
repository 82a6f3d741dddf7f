"""Stages 3 and 4: recall the artist's cases, blend them and sharpen the blend."""
