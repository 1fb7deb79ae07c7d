-- For Neovim 0.11 or later. Copy it to ~/.config/nvim/plugin/revl.lua.
vim.filetype.add({ extension = { revl = "revl" } })
vim.lsp.config("revl", { cmd = { "revl", "lsp" }, filetypes = { "revl" }, root_markers = { "revl.toml", ".git" } })
vim.lsp.enable("revl")
