"""The language server: `revl.editor` behind the Language Server Protocol."""
