# %% The scattering length without a potential | second term
def modified_cotangent(e_lab, delta):
    k, eta = PP.wave_number(e_lab), PP.sommerfeld(e_lab)
    return 2 * np.pi * eta / np.expm1(2 * np.pi * eta) * k / np.tan(np.radians(delta))


# %% The scattering length without a potential | radians
def modified_cotangent(e_lab, delta):
    k, eta = PP.wave_number(e_lab), PP.sommerfeld(e_lab)
    h = float(mpmath.digamma(1j * float(eta)).real) - np.log(eta)
    return 2 * np.pi * eta / np.expm1(2 * np.pi * eta) * k / np.tan(delta) + 2 * k * eta * h
