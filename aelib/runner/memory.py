"""The peak memory and the processor time of a running notebook and its workers."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import psutil

_GROWTH_BETWEEN_DIVISIONS = 1.1


class PeakMemory:
    """The most bytes seen in a process and its descendants. On Linux, shared pages count once."""

    def __init__(self, process: psutil.Process) -> None:
        self.bytes, self.processor_seconds = 0.0, 0.0
        self._process, self._resident_then, self._counted_twice = process, 0.0, 0.0

    def sample(self) -> None:
        family = [self._process]
        with suppress(psutil.Error):
            family += self._process.children(recursive=True)
        spent = _total(family, lambda member: sum(member.cpu_times()[:2]))
        self.processor_seconds = max(self.processor_seconds, spent)
        resident = _total(family, lambda member: member.memory_info().rss)
        # Dividing up shared pages takes a tenth of a core, so it waits for a clearly higher peak.
        if psutil.LINUX and resident > _GROWTH_BETWEEN_DIVISIONS * self._resident_then:
            divided = _total(family, lambda member: member.memory_full_info().pss)
            self._resident_then, self._counted_twice = resident, resident - divided
        self.bytes = max(self.bytes, resident - self._counted_twice)


def _total(family: Sequence[psutil.Process], size: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for member in family:
        with suppress(psutil.Error):
            total += size(member)
    return total
