"""What opens over the panes: confirmations, forms and help."""
