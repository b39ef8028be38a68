"""An error as one sentence: on a page for a person, and under `detail` for a program."""

from html import escape

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>damagemap</title>
<link rel="stylesheet" href="static/layout.css">
<link rel="stylesheet" href="static/parts.css">
<div class="obstacle"><p>{sentence}</p>{more}</div>
"""
TOKEN_FORM = """<form action="./">{view}
<input name="token" aria-label="Token" placeholder="Token" autocomplete="off" required>
<button class="primary">Open the map</button></form>"""


def error_response(request: Request, status: int, sentence: str) -> Response:
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": sentence}, status)
    view = "".join(
        f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">'
        for name, value in request.query_params.multi_items()
        if name != "token"
    )
    more = TOKEN_FORM.format(view=view) if status == 401 else ""
    return HTMLResponse(PAGE.format(sentence=escape(sentence), more=more), status)
