"""Which threads of a tree ran, and which waited for a CPU, moment by moment. Times are in nanoseconds.

While one of them waits and none runs, the tree stands still because of other programs. While one waits, another runs
and a CPU is not theirs, parallel work is lost, and how much that delays the end cannot be told. The kernel records when
a thread is pre-empted but not when it is woken, so a sleeper may have been waiting too.
"""

from dataclasses import dataclass
from enum import Enum, auto

LONGEST_WAKE_NS = 50_000_000
"""A dozen time slices. If the whole tree is still for longer, with none pre-empted, it is really asleep."""


class State(Enum):
    RUNNING = auto()
    WAITING = auto()
    ASLEEP = auto()


@dataclass(slots=True)
class Thread:
    creator: int
    state: State
    since: int
    stalled_then: int
    short_handed_then: int
    """The timeline's totals when it left its CPU."""
    missed: int = 0
    """Since it last fell asleep: the time in which it might have run beside the others, less its work since."""


class Timeline:
    def __init__(self, first: int, began: int, cpus: int) -> None:
        """`first` is the tree's only thread, which is woken at `began`."""
        self._first, self._cpus = first, cpus
        self._now = self._busy_at = began
        self._threads = {first: Thread(0, State.WAITING, began, 0, 0)}
        self._running, self._waiting = 0, 1
        self._short_handed = 0
        """The time in which the tree ran, on fewer CPUs than it may use."""
        self.forked = False
        self.ended: int | None = None
        """When the first thread began to exit."""
        self.stalled = 0
        """The time in which a thread waited and none ran."""
        self.held_back = 0
        """The time in which a thread waited while the tree was short-handed."""
        self.serialized = 0
        """At most this much work was done after other work that it could have run beside."""
        self.first_waited = 0
        """The first thread's waits, but for those after being woken."""
        self.before_first_woke = 0
        """The pauses of the whole tree that the first thread ended."""

    def fork(self, now: int, tid: int, creator: int) -> None:
        if creator in self._threads:
            self._advance(now)
            self.forked = True
            self._threads[tid] = Thread(creator, State.WAITING, now, self.stalled, self._short_handed)
            self._waiting += 1

    def switch_in(self, now: int, tid: int) -> None:
        thread = self._threads.get(tid)
        if thread is None or thread.state is State.RUNNING:
            return
        self._advance(now)
        if thread.state is State.WAITING:
            self._waiting -= 1
            if tid == self._first:
                self.first_waited += now - thread.since
        else:
            self._woke(thread, tid, pause=now - self._busy_at)
        thread.missed += self._short_handed - thread.short_handed_then
        thread.state, thread.since = State.RUNNING, now
        self._running += 1

    def _woke(self, thread: Thread, tid: int, pause: int) -> None:
        if tid == self._first:
            self.before_first_woke += pause
        if pause > LONGEST_WAKE_NS:  # It waited for a timer or a device, and the others' delays did not matter.
            self.stalled = min(self.stalled, thread.stalled_then)

    def switch_out(self, now: int, tid: int, preempted: bool) -> None:
        thread = self._threads.get(tid)
        if thread is None or thread.state is not State.RUNNING:
            return
        self._advance(now)
        self._running -= 1
        made_up = min(thread.missed, now - thread.since)
        self.serialized += made_up
        thread.missed -= made_up
        thread.since, thread.stalled_then, thread.short_handed_then = now, self.stalled, self._short_handed
        if preempted:
            thread.state = State.WAITING
            self._waiting += 1
        else:
            thread.state = State.ASLEEP
            thread.missed = 0

    def exit(self, now: int, tid: int) -> None:
        self.switch_in(now, tid)  # It may have run on a CPU that is not followed.
        self.switch_out(now, tid, preempted=False)
        if (thread := self._threads.pop(tid, None)) is None:
            return
        creator = self._threads.get(thread.creator)
        if creator and creator.state is State.ASLEEP:  # It was waiting for this end, and could not have run sooner.
            creator.short_handed_then = self._short_handed
        if tid == self._first:
            self.ended = now

    def cut_short(self, now: int) -> int:
        """Ends here. Returns the first thread's present wait, which the kernel adds to its total only afterwards."""
        self._advance(now)
        self.ended = now
        first = self._threads.get(self._first)
        waiting = now - first.since if first and first.state is State.WAITING else 0
        self.first_waited += waiting
        return waiting

    def _advance(self, now: int) -> None:
        passed, self._now = now - self._now, now
        if self._running or self._waiting:
            self._busy_at = now
        if self._waiting and not self._running:
            self.stalled += passed
        elif 0 < self._running < self._cpus:
            self._short_handed += passed
            if self._waiting:
                self.held_back += passed
