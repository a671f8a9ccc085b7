"""Results as text, JSON and the wording of nvlink."""
