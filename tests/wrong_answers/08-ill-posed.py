# %% An error bar on the scattering length | not their mean
def scattering_lengths(potentials):
    return np.mean([scattering.low_energy(V, NP).scattering_length for V in potentials])


# %% An error bar on the scattering length | effective range
def scattering_lengths(potentials):
    return [scattering.low_energy(V, NP).effective_range for V in potentials]


# %% Tikhonov's filter | No term is filtered
def tikhonov(A, y, tau):
    w, s, v = np.linalg.svd(A, full_matrices=False)
    return (w.T @ y / s) @ v


# %% Tikhonov's filter | weak penalty
def tikhonov(A, y, tau):
    w, s, v = np.linalg.svd(A, full_matrices=False)
    return (s * (w.T @ y) / (s**2 + tau**2)) @ v


# %% An error bar on the scattering length | Keep the sign
def scattering_lengths(potentials):
    return [abs(scattering.low_energy(V, NP).scattering_length) for V in potentials]
