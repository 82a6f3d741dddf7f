"""What the tabs and routes of one running app share."""

from sketchcbr.settings import settings
from sketchcbr.study.ballot_box import BallotBox
from sketchcbr.ui.gallery import Gallery
from sketchcbr.ui.host import HostSecret
from sketchcbr.ui.limits import Queue, RateLimit
from sketchcbr.ui.scratch import Scratch
from sketchcbr.ui.visit import Visits

MAX_QUEUE = 64


class Backend:
    def __init__(self) -> None:
        self.scratch, self.gallery, self.visits = Scratch(), Gallery(), Visits()
        self.secret, self.ballot_box, self.voting_rate = HostSecret(), BallotBox(), RateLimit(settings().rate_limit)
        self.drawing = Queue(cores=2, length=MAX_QUEUE)  # For the page, the API and the arena alike
        self.frames = Queue(cores=1, length=8)  # Of the live previews. They never wait for their key frames.
        self.key_frames = Queue(cores=1, length=8)

    def sweep(self) -> None:
        """Forget what is no longer in use, in memory and on disk."""
        visits = self.visits.sweep()
        uploads = [name for visit in visits for names in list(visit.boxes.values()) for name in names]
        copies = [folder for visit in visits if visit.teach_state for folder in visit.teach_state.folders]
        self.scratch.keep(uploads, copies)
        self.scratch.sweep()
