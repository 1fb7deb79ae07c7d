"""The steps that only a component can run, and the rules that keep a saga safe."""
