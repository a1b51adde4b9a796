"""A browser tab that records requests and dialogs, and blocks requests to other hosts."""

from urllib.parse import urlsplit


def is_external_url(url):
    return urlsplit(url).hostname not in (None, "127.0.0.1")


class Tab:
    def __init__(self, page):
        self.page = page
        self.requests = []
        self.dialogs = []
        page.route(is_external_url, lambda route: route.abort())
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("dialog", self._dismiss_dialog)

    def _dismiss_dialog(self, dialog):
        self.dialogs.append(dialog.message)
        dialog.dismiss()

    def open_file(self, path):
        self.page.goto(path.as_uri())

    def get_text(self):
        """Return the page's text, including collapsed elements, with whitespace normalized."""
        return " ".join(self.page.locator("body").text_content().split())

    def list_injection_traces(self):
        elements = self.page.locator(".planted").all()
        requested_urls = [url for url in self.requests if url.endswith("/planted.png")]
        return [*elements, *self.dialogs, *requested_urls]
