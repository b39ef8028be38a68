"""The application is called in this process, so the other hosts here are only header values."""

import pytest
from fastapi.testclient import TestClient

from damagemap.engine import DamagemapError, create_app
from damagemap.engine.web.guard import token_for

TOKEN = "a-long-enough-token"


def test_only_loopback_goes_without_a_token():
    assert [token_for(host, None) for host in ("127.0.0.1", "::1", "localhost")] == [None] * 3
    made = {token_for(host, None) for host in ("0.0.0.0", "::", "", "laptop.example")}
    assert len(made) == 4 and all(len(token) >= 32 for token in made)
    for weak in ("", "secret"):
        with pytest.raises(DamagemapError, match="16 to 200"):
            token_for("0.0.0.0", weak)


def test_other_sites_can_neither_write_nor_read(client, ids, result):
    review = f"/api/posts/{ids['tree']}/review"
    for headers in [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "localhost.other.example"},
    ]:
        assert (
            client.patch(review, json={"verdict": "rejected"}, headers=headers).status_code == 403
        )
        assert client.get("/api/setup", headers=headers).status_code == 403
    assert result("tree").review is None

    own = {"Origin": "http://localhost", "Sec-Fetch-Site": "same-origin"}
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
