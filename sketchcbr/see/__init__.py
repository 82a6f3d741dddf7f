"""Stage 1: decode a photo, find its faces and frame each for drawing."""
