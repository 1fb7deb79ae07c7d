"""What connects a saga to Temporal. It needs only the Temporal SDK."""
