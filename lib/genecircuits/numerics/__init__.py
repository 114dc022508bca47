"""Machinery that both engines share: the language of kernels, compilation, parallel work, checks."""
