# %% The island of stability | sign is reversed
def alpha_q(table, z, n):
    return nuclei.look_up(table, z, n) - nuclei.look_up(table, z - 2, n - 2) - 28.296


# %% The island of stability | binding energy too
def alpha_q(table, z, n):
    return nuclei.look_up(table, z - 2, n - 2) - nuclei.look_up(table, z, n)


# %% Spend the beam time | take its root
def error_left(K, w):
    return w @ K @ w - (K @ w) ** 2 / K.diagonal()


# %% Spend the beam time | Divide by the variance
def error_left(K, w):
    return np.sqrt(np.abs(w @ K @ w - (K @ w) ** 2 / (w @ K @ w)))
