"""What an artist holds, and how it is stored and shared."""
