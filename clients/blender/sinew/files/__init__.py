"""The physics document as a file, to and from the farm."""
