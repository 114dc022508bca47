"""Gene circuits designed by gradient descent through an ODE solver (Hiscock 2019)."""
