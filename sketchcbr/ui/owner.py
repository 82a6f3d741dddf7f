"""Who may do what. The host is whoever shows the secret: behind a proxy, an address proves nothing."""

from typing import Any
from urllib.parse import unquote

import gradio as gr

from sketchcbr.errors import SketchError
from sketchcbr.settings import on_space, settings
from sketchcbr.study.site import LockedError, Site
from sketchcbr.ui.events import bare
from sketchcbr.ui.markup import notice

SECRET_HEADER = "x-sketchcbr-secret"
CLOSED = "Teaching, pulling and publishing are turned off on this host."
_OPEN_THE_LINK = "To unlock them, open the link that the app printed when it started, or paste that link here."
_TYPE_IT = "To unlock them, type the host secret that the app was started with."


def address(request: Any) -> str:
    """Return who is asking, for rate limits only. A Space's proxy appends the true address to the header."""
    forwarded = request.headers.get("x-forwarded-for", "").rpartition(",")[2].strip()
    return forwarded if forwarded and on_space() else request.client.host


def check_host(site: Site, request: Any) -> None:
    site.check_host(unquote(request.headers.get(SECRET_HEADER, "")), address(request))


def is_host(site: Site, request: Any) -> bool:
    try:
        check_host(site, request)
    except SketchError:
        return False
    return True


def check_teacher(site: Site, request: Any) -> None:
    """Refuse a visitor who may not teach, pull and publish."""
    if settings().teaching is None:
        check_host(site, request)
    elif not settings().teaching:
        raise SketchError(CLOSED)


def host_link(site: Site, url: str) -> str:
    """Return the link that unlocks the page. Browsers send no fragment, so the secret reaches no proxy's log."""
    return f"{url.rstrip('/')}/#secret={site.secret}"


class Lock:
    """The form that a visitor sees in place of the host's tools."""

    def __init__(self, site: Site, tools: str) -> None:
        self._site = site
        how = _TYPE_IT if settings().host_secret else _OPEN_THE_LINK
        with gr.Column(visible=False, elem_classes="lock") as self._form:
            gr.Markdown(f"{tools} are for whoever runs this app. {how}")
            with gr.Row(equal_height=True):
                secret = gr.Textbox(label="Host secret", type="password", container=False, placeholder="Host secret")
                button = gr.Button("Unlock", scale=0, min_width=110)
            self._message = bare(elem_classes="slot")
        self.outputs = [self._form, self._message]
        self.tried = gr.on([button.click, secret.submit], None, secret, js="text => sketchcbr.unlock(text)").then

    def check(self, request: gr.Request) -> tuple[bool, dict]:
        """Tell whether the visitor is the host, and return the updates of `outputs`."""
        try:
            check_host(self._site, request)
        except SketchError as error:
            problem = "" if isinstance(error, LockedError) else notice(error, "problem")
            return False, {self._form: gr.update(visible=True), self._message: problem}
        return True, {self._form: gr.update(visible=False), self._message: ""}
