# %% How many digits? | not decimal places
def rounded(constants, digits):
    return np.round(constants, digits)


# %% How many digits? | One digit too many
def rounded(constants, digits):
    return np.array([float(f"{constant:.{digits}e}") for constant in constants])
