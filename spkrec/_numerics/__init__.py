"""The numerical engines: arrays in, arrays out."""
