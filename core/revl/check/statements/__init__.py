"""The statements that functions and components share."""
