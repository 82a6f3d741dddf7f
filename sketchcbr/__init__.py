"""Turn a photo into a portrait in one artist's personal hand."""
