"""The lists, panes and dialogs that the screen is made of."""
