"""The browser app. Gradio is imported nowhere else."""
