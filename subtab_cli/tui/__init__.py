"""The screen of `subtab explore`. It shows what `api/` answers, and holds no analysis.

`app` is the only module that knows Textual. It passes keys and clicks to a `Session`, and draws the
lines that `frame` makes of it. A `View` is what fills the middle of the screen.
"""
