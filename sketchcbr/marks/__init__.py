"""Draw a plan in an artist's own marks."""
