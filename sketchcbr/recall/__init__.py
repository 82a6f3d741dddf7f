"""Recall the artist's cases, blend them and sharpen the blend."""
