"""Where networks come from: published data sets, users' files, and synthetic stand-ins."""
