"""Stage 2: predict the sketch in the artist's mind."""
