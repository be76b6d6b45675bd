"""Reading a study's runs back, and what they show."""
