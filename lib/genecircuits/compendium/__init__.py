"""What notebooks stand on: checked parameters, claims and results, and the batch runner."""
