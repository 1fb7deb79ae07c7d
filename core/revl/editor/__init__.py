"""What an editor asks about a source. `revl.lsp` speaks the protocol."""
