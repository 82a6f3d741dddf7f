"""Line up artists and other methods on the same photos, and score them."""
