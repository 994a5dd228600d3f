"""The force between two nucleons: its form in one wave, and the whole of it from measurements.

Energies are in MeV, lengths in fm and angles in degrees.
"""

import lazy_loader

# The public names are in __init__.pyi. Each is imported when it is first used, so that a shipped
# force does not wait for sympy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
