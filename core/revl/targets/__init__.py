"""The plugin host: finding targets, refusing for them, and writing their files."""
