"""Names, types and the saga rules. Builds the IR from the syntax tree."""
