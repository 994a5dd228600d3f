# %% Three P waves, three forces | order
def split_p_waves(p0, p1, p2):
    return np.linalg.solve([[1, -2, -4], [1, -1, 2], [1, 1, -0.4]], [p0, p1, p2])


# %% Three P waves, three forces | plain mean
def split_p_waves(p0, p1, p2):
    _, tensor, spin_orbit = np.linalg.solve([[1, -4, -2], [1, 2, -1], [1, -0.4, 1]], [p0, p1, p2])
    return (p0 + p1 + p2) / 3, tensor, spin_orbit


# %% Which term is missed least? | others fixed
def rise(values, covariance, i):
    return values[i] ** 2 * np.linalg.inv(covariance)[i, i]


# %% Which term is missed least? | its square
def rise(values, covariance, i):
    return abs(values[i]) / np.sqrt(covariance[i, i])
