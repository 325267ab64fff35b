"""The three panes. Each draws the board, and none calls the engine."""
