"""Enough of the Hugging Face Hub, on loopback, for the real client."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.repos, self.requests, self.down, self.forbidden = {}, [], False, False

    def add(self, name, files, private=False, kind="datasets"):
        self.repos[kind, name] = {"private": private, "commits": {}}
        self.commit(name, files, kind)

    def commit(self, name, files, kind="datasets"):
        repo = self.repos[kind, name]
        repo["main"] = hashlib.sha1(repr((name, len(repo["commits"]), sorted(files.items()))).encode()).hexdigest()
        repo["commits"][repo["main"]] = files
        return repo["main"]

    def files(self, name, kind="datasets"):
        repo = self.repos[kind, name]
        return repo["commits"][repo["main"]]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def route(self):
        hub, path = self.server, unquote(urlparse(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.requests.append(f"{self.command} {path}")
        if hub.down:
            return self.connection.close()
        if hub.forbidden:
            return self.reply({"error": "Forbidden"}, 403)
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            asked = json.loads(body)
            kind, name = asked["type"] + "s", f"{asked['organization']}/{asked['name']}"
            if (kind, name) not in hub.repos:
                hub.add(name, {}, bool(asked.get("private")) or asked.get("visibility") == "private", kind)
            return self.reply({"url": f"{hub.url}/{kind}/{name}"})
        kind, name, action, revision, file = re.match(
            r"(?:/api)?/(\w+)/([^/]+/[^/]+)/?(\w*)/?([^/]*)/?(.*)", path
        ).groups()
        if (kind, name) not in hub.repos:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        repo = hub.repos[kind, name]
        sha = repo["main"] if revision in ("", "main") else revision
        if sha not in repo["commits"]:
            return self.reply({}, 404, X_Error_Code="RevisionNotFound")
        files = repo["commits"][sha]
        if action in ("", "revision"):
            return self.reply(
                {"id": name, "sha": sha, "private": repo["private"], "siblings": [{"rfilename": f} for f in files]}
            )
        if action == "tree":
            return self.reply(
                [
                    {"type": "file", "path": f, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                    for f, data in files.items()
                ]
            )
        if action == "resolve":
            if file not in files:
                return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=sha)
            return self.reply(files[file], X_Repo_Commit=sha, ETag=hashlib.sha1(files[file]).hexdigest())
        if action == "preupload":
            return self.reply(
                {
                    "files": [
                        {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False}
                        for f in json.loads(body)["files"]
                    ]
                }
            )
        files = dict(files)
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del files[line["value"]["path"]]
        sha = hub.commit(name, files, kind)
        return self.reply({"commitUrl": f"{hub.url}/{kind}/{name}/commit/{sha}", "commitOid": sha})

    do_GET = do_HEAD = do_POST = route
