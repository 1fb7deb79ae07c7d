// Starts `revl lsp` for the window.
const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function program() {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((each) => each.uri.fsPath);
  const chosen = vscode.workspace.getConfiguration("revl").get("path");
  if (chosen) return /[\\/]/.test(chosen) ? path.resolve(folders[0] ?? "", chosen) : chosen;
  const inVenv = process.platform === "win32" ? ".venv/Scripts/revl.exe" : ".venv/bin/revl";
  return folders.map((folder) => path.join(folder, inVenv)).find(fs.existsSync) ?? "revl";
}

async function start(context) {
  const command = program();
  const watcher = vscode.workspace.createFileSystemWatcher("**/{*.revl,revl.toml}");
  context.subscriptions.push(watcher);
  client = new LanguageClient(
    "revl",
    "revl",
    { command, args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "revl" })),
      synchronize: { fileEvents: watcher },
    },
  );
  try {
    await client.start();
  } catch {
    client = undefined;
    vscode.window.showErrorMessage(
      `Could not start "${command} lsp". Install revl, or set "revl.path" in the settings.`,
    );
  }
}

exports.activate = async (context) => {
  // The workspace can choose the program, so it must be trusted first.
  if (vscode.workspace.isTrusted) return start(context);
  context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(() => start(context)));
};

exports.deactivate = () => client?.stop();
