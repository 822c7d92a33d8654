"""S3 as AWS has it, played by a mock on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from spotcore.core.errors import InputError, MissingError
from spotcore.storage.buckets import S3Bucket
from spotcore.storage.settings import StoreSettings

ROLE = """<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/">
<AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>role-key</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
<SessionToken>role-session</SessionToken><Expiration>2099-01-01T00:00:00Z</Expiration></Credentials>
</AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"""


class EmptyBucket(BaseHTTPRequestHandler):
    """For a user who may not list it."""

    def answer(self, status, body=""):
        self.server.seen.append(self)
        self.send_response(status)
        self.send_header("Content-Type", "application/xml")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        self.answer(200, ROLE)

    def do_HEAD(self):
        self.answer(403)

    def do_GET(self):
        self.answer(403, "<Error><Code>AccessDenied</Code></Error>")


@pytest.fixture
def aws():
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyBucket) as mock:
        mock.seen = []
        mock.url = f"http://127.0.0.1:{mock.server_port}"
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.shutdown()


def bucket(aws, folder, files, **settings):
    for name in files:
        (folder / name).write_text(f"my-{name}\n")
        settings[f"s3_{name}_file"] = folder / name
    return S3Bucket(StoreSettings.read(s3_endpoint=aws.url, retry_seconds=0, **settings))


def test_a_session_token_is_sent_and_renewed(aws, tmp_path):
    own = bucket(aws, tmp_path, ["access_key", "secret_key", "session_token"], s3_may_list=False)
    own.has("a")
    (tmp_path / "session_token").write_text("renewed")
    own.has("a")
    assert [request.headers["X-Amz-Security-Token"] for request in aws.seen] == ["my-session_token", "renewed"]


def test_a_web_identity_assumes_its_role(aws, tmp_path):
    role = {"s3_role_arn": "arn:aws:iam::1:role/gels", "s3_sts_endpoint": aws.url}
    bucket(aws, tmp_path, ["web_identity_token"], s3_may_list=False, **role).has("a")
    sts, s3 = aws.seen
    asked = parse_qs(urlsplit(sts.path).query)
    assert (asked["WebIdentityToken"], asked["RoleArn"]) == (["my-web_identity_token"], [role["s3_role_arn"]])
    assert "Credential=role-key/" in s3.headers["Authorization"]
    assert s3.headers["X-Amz-Security-Token"] == "role-session"
    with pytest.raises(InputError, match="ROLE_ARN"):
        bucket(aws, tmp_path, ["web_identity_token"])


def test_a_denied_read_is_a_missing_key_only_for_one_who_may_not_list(aws, tmp_path):
    own = bucket(aws, tmp_path, [], s3_may_list=False)
    assert not own.has("a")
    with pytest.raises(MissingError):
        own.get("a", tmp_path / "a")
    with pytest.raises(InputError, match="AccessDenied"):
        list(own.ages("folder"))
    with pytest.raises(InputError, match="AccessDenied"):
        bucket(aws, tmp_path, []).has("a")
