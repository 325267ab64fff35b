"""What monitoring systems push and answer, read into alerts by their mapping files."""
