"""What the tests of the API and of the page share."""

import re
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.helpers import (
    PATIENCE,
    assistant,
    user,
)

CAUSE = "The cause is the webhook: it renders the invoice inline, so the provider redelivers it."
ORDERS = [user("Why do some customers get duplicate orders for one payment?"), assistant(CAUSE)]
THUMBNAILS = [
    user("Why are the gallery thumbnails blurry on retina screens?"),
    assistant("The cause is the resizer: it ignores the pixel ratio. It now doubles the width."),
]
PROMPT = {"query": "customers get duplicate orders for one payment again"}
READ_OF_ONE = re.compile("GET /(memories|episodes)/")


def bearer(token):
    return {"Authorization": f"Bearer {token.strip()}"}


def texts(items):
    return sorted(item["content"] for item in items)


class Tab:
    """A page, and all that has gone wrong in it."""

    def __init__(self, page):
        self.page = page
        self.cards = page.locator("main > :not([hidden]) .card")
        self.words = self.cards.locator("> .words")
        self.details = page.locator("#details")
        self.editor = page.locator("#editor")
        self.question = page.get_by_role("alertdialog")
        self.origin = None
        self.faults = []
        self.expected_faults = ()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._note_if_error)
        page.on("response", self._note_if_refused)
        page.on("request", self._note_if_foreign)

    def _note_if_error(self, said):
        if said.type == "error" and "responded with a status of" not in said.text:
            self.faults.append(said.text)

    def _note_if_refused(self, response):
        """The page reads in the background, so any deletion may overtake a read of that thing."""
        asked = f"{response.request.method} {urlsplit(response.url).path}"
        is_overtaken = response.status == 404 and READ_OF_ONE.match(asked)
        if response.status >= 400 and not is_overtaken:
            self.faults.append(f"Status {response.status} for {asked}")

    def _note_if_foreign(self, request):
        if urlsplit(request.url)[:2] != self.origin:
            self.faults.append(f"A request to {request.url}")

    def open(self, address):
        self.origin = urlsplit(address)[:2]
        self.page.goto(address)

    def show(self, view):
        self.page.get_by_role("navigation").get_by_role("button", name=view).click()

    def card(self, text):
        return self.cards.filter(has_text=text)

    def expect_notice(self, text):
        expect(self.page.locator(".notice")).to_contain_text(text)

    def try_prompt(self, prompt):
        self.show("Try a prompt")
        self.page.locator("[name=prompt]").fill(prompt)
        self.page.keyboard.press("Enter")

    @contextmanager
    def slow(self, method, url="**/memories**"):
        """The service acts on such requests at once, and its answers arrive when the block ends."""
        held = []

        def hold(route):
            if route.request.method == method and held is not None:
                held.append((route, route.fetch()))
            else:
                route.fallback()

        self.page.route(url, hold)
        yield
        while not held:
            self.page.evaluate("0")  # Lets Playwright hand over the request.
        answers, held = held, None
        for route, response in answers:
            route.fulfill(response=response)

    def begin_draft(self, text, draft):
        press(self.card(text), "Edit")
        self.editor.get_by_label("Content").fill(draft)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def token_in(address):
    return dict(parse_qsl(urlsplit(address).fragment))["token"]
