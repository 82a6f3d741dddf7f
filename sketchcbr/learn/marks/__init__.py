"""Learn an artist's marks from their drawings."""
