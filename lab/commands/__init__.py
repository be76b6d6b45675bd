"""One module for each command of `hubbub`."""
