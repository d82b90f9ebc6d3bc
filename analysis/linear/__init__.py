"""The linear model that ANOVA, power and designs share. It loads neither pandas nor SciPy."""
