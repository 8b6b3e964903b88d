"""What a generator may be."""

from liefit.families.base import Family
from liefit.families.dense import Dense
from liefit.families.local import Local

FAMILIES: dict[str, type[Family]] = {family.name: family for family in (Dense, Local)}
