"""The form that a visitor sees in place of the host's tools."""

import gradio as gr

from sketchcbr.errors import SketchError
from sketchcbr.settings import settings
from sketchcbr.ui.events import bare
from sketchcbr.ui.host import HostSecret, LockedError
from sketchcbr.ui.markup import notice

_OPEN_THE_LINK = "To unlock them, open the link that the app printed when it started, or paste that link here."
_TYPE_IT = "To unlock them, type the host secret that the app was started with."


class Lock:
    def __init__(self, secret: HostSecret, tools: str) -> None:
        self._secret = secret
        how = _TYPE_IT if settings().host_secret else _OPEN_THE_LINK
        with gr.Column(visible=False, elem_classes="lock") as self._form:
            gr.Markdown(f"{tools} are for whoever runs this app. {how}")
            with gr.Row(equal_height=True):
                typed = gr.Textbox(label="Host secret", type="password", container=False, placeholder="Host secret")
                button = gr.Button("Unlock", scale=0, min_width=110)
            self._message = bare(elem_classes="slot")
        self.outputs = [self._form, self._message]
        self.tried = gr.on([button.click, typed.submit], None, typed, js="text => sketchcbr.unlock(text)").then

    def check(self, request: gr.Request) -> tuple[bool, dict]:
        """Tell whether the visitor is the host, and return the updates of `outputs`."""
        try:
            self._secret.check(request)
        except SketchError as error:
            problem = "" if isinstance(error, LockedError) else notice(error, "problem")
            return False, {self._form: gr.update(visible=True), self._message: problem}
        return True, {self._form: gr.update(visible=False), self._message: ""}
