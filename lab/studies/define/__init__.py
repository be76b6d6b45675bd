"""Which runs a study is made of."""
