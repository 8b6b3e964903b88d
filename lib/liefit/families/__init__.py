"""What a generator may be."""

from liefit.families.base import Family
from liefit.families.dense import Dense
from liefit.families.kernel import Kernel
from liefit.families.local import Local
from liefit.families.sampled import Sampled

# "auto" takes the first that suits the items and the solver.
FAMILIES: dict[str, type[Family]] = {kind.name: kind for kind in (Local, Dense, Sampled, Kernel)}
