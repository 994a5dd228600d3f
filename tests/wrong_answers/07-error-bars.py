# %% A score for error bars | normalisation
def mean_nll(residual, error):
    return np.mean((residual / error) ** 2) / 2


# %% A score for error bars | take the mean
def mean_nll(residual, error):
    return -np.sum(norm.logpdf(residual, scale=error))
