"""The search for whole laws: nested and rational forms, roots of sums, functions of products.

A formula is a sum of products whose exponents are fitted like any other number (`forms`). So least
squares finds which column goes where (`kernels`), and the `exponents` are then fixed at simple
values. What is left to search is the skeleton. A beam search (`beam`) starts from linear fits to
the transformed target (`seeds`), adds and exchanges pieces from a `library` (`growth`), and drops
or regroups them (`rearranging`). All forms are compared by description length (`fitting`).

This search fits thousands of forms to at most 600 rows, so it has quick, rough counterparts of what
the rest of `symbolic` does with care: its own `prices`, `roundness`, weights and compiled fit. They
only steer it. What it returns is fitted again to all rows, snapped and judged like any formula.
"""

from nucbook.symbolic.laws.search import find_laws

__all__ = ["find_laws"]
