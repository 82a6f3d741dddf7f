"""Start the app, as `sketchcbr serve` does."""

from sketchcbr.cli import main

if __name__ == "__main__":
    main(["serve"])
