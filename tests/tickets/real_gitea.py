"""A real Gitea on loopback, with its default attachment types unless told otherwise."""

import io
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import httpx

PASSWORD = "only-for-this-test-1"
SCOPES = "write:issue,read:user,read:repository"
SETTINGS = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {site}/
USE_SUB_URL_PATH = true
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
REQUIRE_SIGNIN_VIEW = {sign_in}
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[attachment]
{attachment}
[log]
LEVEL = warn
"""


@contextmanager
def running_gitea(program, *, any_attachment):
    """With `any_attachment` off, it is like many a company's: below a path, and closed to strangers."""
    # Gitea refuses to run as root; and pytest's own folders, or the program's, may be closed to any other user.
    as_root = os.geteuid() == 0
    with tempfile.TemporaryDirectory(prefix="gitea-", dir="/tmp" if as_root else None) as folder:
        home = Path(folder)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        site = f"http://127.0.0.1:{port}{'' if any_attachment else '/tools/git'}"
        attachment = "ALLOWED_TYPES = */*" if any_attachment else ""
        settings = SETTINGS.format(port=port, site=site, attachment=attachment, sign_in=not any_attachment)
        (home / "app.ini").write_text(settings)
        options = {"cwd": home, "env": {"HOME": folder, "PATH": os.defpath + os.pathsep + os.environ["PATH"]}}
        if as_root:
            program = shutil.copy(program, home)
            options |= _as_nobody(home)
        command = [program, "--work-path", folder, "--config", home / "app.ini"]
        tokens = _prepare(command, options)
        with (home / "log").open("wb") as log:
            server = subprocess.Popen([*command, "web"], stdout=log, stderr=log, **options)
        try:
            with httpx.Client(base_url=f"{site}/api/v1", trust_env=False, timeout=60) as client:
                _wait_for(client, server, home / "log")
                yield RealGitea(site, client, tokens)
        finally:
            server.kill()
            server.wait()


def _as_nobody(home):
    import pwd

    nobody = pwd.getpwnam("nobody")
    for path in (home, *home.iterdir()):
        os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _prepare(command, options):
    def gitea(*arguments):
        done = subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=120, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    gitea("migrate")
    tokens = {}
    for name, scopes in {"reporter": "all", RealGitea.account: SCOPES}.items():
        user = ["--username", name, "--email", f"{name}@example.com", "--password", PASSWORD]
        token = ["--access-token", "--access-token-scopes", scopes]
        said = gitea("admin", "user", "create", *user, "--must-change-password=false", *token)
        tokens[name] = next(word for word in said.split() if len(word) == 40)
    for name, scopes in {"narrow": "write:issue,read:user", "all scopes": "all"}.items():  # of the tool's account
        token = ["--username", RealGitea.account, "--token-name", name, "--scopes", scopes, "--raw"]
        tokens[name] = gitea("admin", "user", "generate-access-token", *token).split()[-1]
    return tokens


def _wait_for(client, server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            client.get("/version")
            return
        except httpx.TransportError:
            time.sleep(0.1)
    raise AssertionError(f"Gitea did not start:\n{log.read_text()}")


@dataclass
class Ticket:
    number: int
    url: str


class RealGitea:
    """Acts as a user, as the stand-ins do. The tool's account has the least rights that the manual asks for."""

    kind = "gitea"
    account = "insight-bot"

    def __init__(self, site, client, tokens):
        self.site = site
        self.token = tokens[self.account]
        self.narrow_token = tokens["narrow"]  # without read:repository
        self._client = client
        self._tokens = tokens
        self._serial = count(1)

    def new_project(self, permission="write", *, private=True):
        self.project = f"reporter/kernels-{next(self._serial)}"
        self.project_url = f"{self.site}/{self.project}"
        self.repo = f"/repos/{self.project}"
        self._labels = {}
        self.call("POST", "/user/repos", json={"name": self.project.partition("/")[2], "private": private})
        self.call("PUT", f"{self.repo}/collaborators/{self.account}", json={"permission": permission})
        return self

    def call(self, method, path, author="reporter", **content):
        response = self._client.request(
            method, path, headers={"Authorization": f"token {self._tokens[author]}"}, **content
        )
        assert response.is_success, response.text
        return response

    def open_ticket(self, text="", files=(), *, labels=(), is_request=False, is_open=True):
        fields = {"title": "More occupancy, no faster", "body": text, "labels": [self._label(each) for each in labels]}
        if is_request:
            self.call("POST", f"{self.repo}/contents/a", json={"content": "YQ=="})
            self.call("POST", f"{self.repo}/contents/b", json={"content": "Yg==", "new_branch": "tuned"})
            made = self.call("POST", f"{self.repo}/pulls", json={**fields, "base": "main", "head": "tuned"}).json()
        else:
            made = self.call("POST", f"{self.repo}/issues", json={**fields, "closed": not is_open}).json()
        ticket = Ticket(made["number"], made["html_url"])
        self.attach(ticket.number, files)
        return ticket

    def reply(self, ticket, text="", files=(), *, author="reporter"):
        path = f"{self.repo}/issues/{ticket.number}/comments"
        comment = self.call("POST", path, author, json={"body": text or "Attached."}).json()
        self.attach(f"comments/{comment['id']}", files, author)

    def review(self, ticket, text, on_a_line, files=(), *, submitted=True):
        """A review with one comment on a line, which holds the files. A pending one is by the tool's own account."""
        author, event = ("reporter", "COMMENT") if submitted else ("all scopes", "PENDING")
        reviews = f"{self.repo}/pulls/{ticket.number}/reviews"
        fields = {"event": event, "body": text, "comments": [{"path": "b", "body": on_a_line, "new_position": 1}]}
        review = self.call("POST", reviews, author, json=fields).json()
        for remark in self.call("GET", f"{reviews}/{review['id']}/comments", author).json():
            self.attach(f"comments/{remark['id']}", files, author)

    def attach(self, place, files, author="reporter"):
        path = f"{self.repo}/issues/{place}/assets"
        return [self.call("POST", path, author, files={"attachment": file}).json() for file in dict(files).items()]

    def snapshot(self, ticket):
        comments = self.call("GET", f"{self.repo}/issues/{ticket.number}/comments").json()
        return [{**each, "assets": [{**asset, "download_count": 0} for asset in each["assets"]]} for each in comments]

    def comments_by(self, ticket, author):
        return [each["body"] for each in self.snapshot(ticket) if each["user"]["login"] == author]

    def pages(self, ticket):
        assets = [asset for comment in self._our_comments(ticket) for asset in comment["assets"]]
        return {asset["name"]: self._unpack(asset["browser_download_url"]) for asset in assets}

    def linked_page(self, ticket):
        """The content that the link in our one comment leads to."""
        (text,) = self.comments_by(ticket, self.account)
        (path,) = re.findall(r"\]\((/attachments/.*?)\)", text)
        return self._unpack(self.site + path)

    def _unpack(self, url):
        with zipfile.ZipFile(io.BytesIO(self.call("GET", url).content)) as archive:
            (page,) = archive.namelist()
            return archive.read(page)

    def count_pages(self, ticket):
        return sum(len(comment["assets"]) for comment in self._our_comments(ticket))

    def delete_pages(self, ticket):
        for comment in self._our_comments(ticket):
            for asset in comment["assets"]:
                self.call("DELETE", f"{self.repo}/issues/comments/{comment['id']}/assets/{asset['id']}")

    def delete_comments(self, ticket):
        for comment in self._our_comments(ticket):
            self.call("DELETE", f"{self.repo}/issues/comments/{comment['id']}")

    def _our_comments(self, ticket):
        return [each for each in self.snapshot(ticket) if each["user"]["login"] == self.account]

    def _label(self, name):
        if name not in self._labels:
            made = self.call("POST", f"{self.repo}/labels", json={"name": name, "color": "#76b900"})
            self._labels[name] = made.json()["id"]
        return self._labels[name]
