"""Many runs as one experiment. docs/studies.md is the manual; `results` reads what the rest writes."""
