# %% The local mass | not of ln|V|
def local_mass(V, r):
    return -HBAR_C * np.log(V(r + 1e-4) / V(r)) / 1e-4


# %% The local mass | Multiply by HBAR_C
def local_mass(V, r):
    return -np.log((r + 1e-4) * V(r + 1e-4) / (r * V(r))) / 1e-4
