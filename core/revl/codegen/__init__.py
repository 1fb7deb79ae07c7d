"""What the generators of imperative targets share. This is public API.

`Lowering` decides which statements and runtime calls a saga becomes. A target spells
them by filling in `Language`, `Declarations`, `Writer` and `Package`. Import each from
its own module, so that the formatter's use of `printer` loads nothing else.
"""
