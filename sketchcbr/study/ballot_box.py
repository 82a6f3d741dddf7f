"""Where a running app keeps its votes, and whether they would outlast a restart."""

import time

from sketchcbr.errors import StudyError
from sketchcbr.settings import on_space, settings
from sketchcbr.study.changes import unsaved_votes
from sketchcbr.study.mirror import Mirror
from sketchcbr.study.store import USE_A_DATASET, Store
from sketchcbr.wording import counted


class BallotBox:
    def __init__(self) -> None:
        self.store = Store()
        self.mirror = Mirror(self.store, settings().dataset) if settings().dataset else None

    def check_restored(self) -> None:
        if self.mirror and not self.mirror.restored:
            raise StudyError("Studies are still being restored from the Hub; try again in a minute.")

    def check_lasting(self) -> None:
        """Refuse to take study votes that a restart would lose."""
        self.check_restored()
        if on_space() and not self.mirror and not settings().database:
            raise StudyError(f"This Space would lose study votes when it restarts; its host should {USE_A_DATASET}.")

    def safety(self) -> str:
        """Tell the host where the votes are and when they were last saved. If they are at risk, raise that."""
        if not (mirror := self.mirror):
            self.check_lasting()
            place = self.store.url.database if self.store.is_sqlite else "PostgreSQL"
            return f"Each vote is saved at once, in {place}."
        if not mirror.restored:
            raise StudyError(f"Studies wait until they are restored from {mirror.dataset}. {mirror.problem}")
        when = time.strftime("last saved at %H:%M:%S UTC on %d %b %Y", time.gmtime(mirror.saved_at))
        said = (
            f"Votes were {when if mirror.saved_at else 'not saved since this start'} to {mirror.dataset}. "
            f"Waiting to be saved: {counted(unsaved_votes(self.store), 'vote')}."
        )
        if mirror.problem:
            raise StudyError(f"{said} {mirror.problem}")
        return said
