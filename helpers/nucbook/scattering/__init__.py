"""From potentials to phase shifts, and back.

Energies are in MeV, lengths in fm and angles in degrees. Networks are trained, saved and loaded
by `nucbook.scattering.networks`, which this package does not import.
"""

import lazy_loader

# The public names are in __init__.pyi. Each is imported when it is first used, so that solving a
# phase does not wait for pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
