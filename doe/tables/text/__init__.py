"""Results in a program's own output: tables among other lines, and logs."""
