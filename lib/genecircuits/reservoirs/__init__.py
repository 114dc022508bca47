"""Gene regulatory networks as reservoir computers (Gabalda-Sagarra et al. 2017)."""
