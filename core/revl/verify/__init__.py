"""Running a saga under faults, and judging what it leaves. See `revl.testing`."""
