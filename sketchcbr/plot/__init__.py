"""Draw a page again for one pen, in the time that a plotter is given."""
