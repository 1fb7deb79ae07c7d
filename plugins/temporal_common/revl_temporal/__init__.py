"""What the two Temporal targets share: options, refusals and a test engine."""
