"""Work on many pictures, which says how far it has come."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, TypeVar

from tqdm import tqdm

from liefit.backend.threads import for_each

Result = TypeVar("Result")
# It is told the task, the parts done and their total. It may raise, which stops the work.
Watcher = Callable[[str, int, int], None]


def with_progress(
    task: str, work: Callable[[Any], Result], parts: Sequence[Any], watcher: Watcher | None
) -> list[Result]:
    """Do as `for_each`. With no `watcher`, a terminal shows a bar."""
    done = count(1)
    hidden = True if watcher else None
    with tqdm(desc=task, total=len(parts), disable=hidden, leave=False, delay=1) as bar:

        def counted(part: Any) -> Result:
            result = work(part)
            bar.update()
            if watcher:
                watcher(task, next(done), len(parts))
            return result

        return for_each(counted, parts)
