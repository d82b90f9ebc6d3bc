"""Tables as runs: a tuning's own trials, and a measured space to replay."""
