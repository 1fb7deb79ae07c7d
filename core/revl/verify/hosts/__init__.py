"""What answers a call: stand-ins, or the user's own hosts."""
