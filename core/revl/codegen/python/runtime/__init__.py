"""The rules that every run of a saga follows, whatever its engine."""
