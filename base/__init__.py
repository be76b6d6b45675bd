"""What every other folder uses: errors, declaring settings, payloads, time and files."""
