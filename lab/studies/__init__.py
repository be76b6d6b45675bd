"""Many runs as one experiment. docs/studies.md is the manual; `stored` reads what the rest writes."""
