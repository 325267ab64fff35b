"""Where autofix keeps its files, and what config.toml may say."""
