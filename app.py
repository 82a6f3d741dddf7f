"""Start the app, as `sketchcbr serve` does."""

from sketchcbr.ui.server import serve

if __name__ == "__main__":
    serve()
