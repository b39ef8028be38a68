"""The application is called in this process, so the other hosts here are only header values."""

import pytest
from fastapi.testclient import TestClient

from damagemap.engine import DamagemapError, create_app
from damagemap.engine.web.guard import token_for

TOKEN = "a-long-enough-token"


def test_the_token_is_private_to_its_owner_and_outlasts_a_restart(tmp_path):
    token = token_for(tmp_path, None)
    assert len(token) >= 32 and token_for(tmp_path, None) == token
    assert (tmp_path / "map-token").stat().st_mode & 0o077 == 0
    assert token_for(tmp_path / "other", None) != token
    for weak in ("", "secret"):
        with pytest.raises(DamagemapError, match="16 to 200"):
            token_for(tmp_path, weak)


def test_loopback_needs_the_token_too_and_a_browser_is_told_so_on_a_page(storm):
    client = TestClient(create_app(storm), "http://127.0.0.1")
    assert client.get("/api/setup").status_code == 401
    page = client.get('/?token=wrong&event="><b>', headers={"Accept": "text/html"})
    assert (page.status_code, page.headers["content-type"][:9]) == (401, "text/html")
    assert "That token is not" in page.text and "<b>" not in page.text


def test_other_sites_can_neither_write_nor_read(client, ids, result):
    review = f"/api/posts/{ids['tree']}/review"
    for headers in [
        {"Origin": "https://other.example"},
        {"Origin": "http://testserver:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        assert (
            client.patch(review, json={"verdict": "rejected"}, headers=headers).status_code == 403
        )
        assert client.get("/api/setup", headers=headers).status_code == 403
    assert result("tree").review is None

    own = {"Origin": "http://testserver"}
    assert client.patch(review, json={"verdict": "rejected"}, headers=own).status_code == 200
    page = client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert page.status_code == 200
    assert "script-src 'self';" in page.headers["content-security-policy"]
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


def test_a_token_guards_everything_and_leaves_the_address(storm):
    client = TestClient(create_app(storm, token=TOKEN), "http://laptop.example")
    paths = ["/", "/docs", "/openapi.json", "/api/setup", "/api/photos/1.jpg", "/?token=wrong-é"]
    assert {client.get(path).status_code for path in paths} == {401}
    assert client.get("/api/setup", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/api/setup", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200

    page = client.get(f"/?event=storm&token={TOKEN}")
    assert page.url == "http://laptop.example/?event=storm"
    assert "HttpOnly" in page.history[0].headers["set-cookie"]
    assert {client.get(path).status_code for path in paths} == {200}


def test_a_street_tile_address_cannot_widen_the_policy(storm):
    for address in ("https://a.example; script-src */{z}/{x}/{y}", "https://a.example/map.png"):
        with pytest.raises(DamagemapError, match="Street tiles"):
            create_app(storm, street_tiles=address)
