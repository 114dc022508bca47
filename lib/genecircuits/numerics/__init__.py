"""Machinery that both engines share: vector arithmetic, compilation, parallel work, checks."""
