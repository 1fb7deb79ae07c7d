// Prints each piece of the text on standard input, with its scopes as VS Code gives them.
const fs = require("node:fs");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

// Stands in for VS Code's own Python and TypeScript grammars.
const embedded = (scopeName) => ({
  scopeName,
  patterns: [
    { name: `keyword.${scopeName}`, match: "return" },
    { name: `string.${scopeName}`, begin: '"', end: '"' },
  ],
});

async function main() {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: oniguruma,
    loadGrammar: async (scope) =>
      scope === "source.revl" ? JSON.parse(fs.readFileSync("revl.tmLanguage.json")) : embedded(scope),
  });
  const grammar = await registry.loadGrammar("source.revl");
  const pieces = [];
  let stack = textmate.INITIAL;
  for (const line of fs.readFileSync(0, "utf8").split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, stack);
    pieces.push(...tokens.map((t) => [line.slice(t.startIndex, t.endIndex).trim(), t.scopes.slice(1)]));
    stack = ruleStack;
  }
  console.log(JSON.stringify(pieces));
}

main();
