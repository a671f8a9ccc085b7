"""Writing and opening packs and lessons."""
