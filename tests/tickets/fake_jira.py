"""Jira Cloud and Data Center, after the references for version 2 of their REST APIs."""

import base64
import re
from typing import ClassVar
from urllib.parse import quote

from tests.tickets.fake_tracker import PAGE_SIZE, FakeTracker, moment
from tests.tickets.loopback import Response


class FakeJiraCloud(FakeTracker):
    kind = "jira"
    token = "bot@example.com:ATATT0123456789"
    authorization = f"Basic {base64.b64encode(token.encode()).decode()}"
    unauthorized = b"Client must be authenticated to access this resource."
    not_found: ClassVar = {"errorMessages": ["Issue does not exist or you do not have permission to see it."]}
    comment_limit = 32_767
    account_field = "accountId"
    downloads = r"/attachment/(content|\d+)/"
    uploads = "/attachments$"
    project_type = "software"
    customers_fields = ("summary", "description")

    @property
    def project_url(self):
        return f"{self.site}/browse/GPU"

    def url_of(self, number, is_request):
        return f"{self.project_url}-{number}"

    def link_to(self, file):
        return f"[^{file.name}]"

    def add_routes(self):
        issue = r"/rest/api/2/issue/GPU-(\d+)"
        self.api("GET", "/rest/api/2/myself", lambda _: Response(200, {self.account_field: self.account}))
        self.api("GET", issue, self._issue)
        self.api("GET", f"{issue}/comment", self._comments)
        self.comment_routes(f"{issue}/comment", rf"{issue}/comment/(\d+)", "PUT", self._comment)
        self.api("POST", f"{issue}/attachments", self._upload)
        self.api("DELETE", r"/rest/api/2/attachment/(\d+)", lambda _, id_: self.files.pop(int(id_)) and Response(204))
        self.api("GET", r"/rest/servicedeskapi/request/GPU-\d+", self._request)
        self.add_edition_routes()

    def add_edition_routes(self):
        gone = {"errorMessages": ["The requested API has been removed."]}
        self.api("GET", "/rest/api/2/search", lambda _: Response(410, gone))
        self.api("GET", "/rest/api/2/search/jql", self._search_by_token)
        self.api("GET", r"/rest/api/2/attachment/content/(\d+)", lambda _, id_: self.to_storage(id_, 303))

    def content_url(self, file):
        return f"{self.site}/rest/api/2/attachment/content/{file.id}"

    def found(self, request):
        jql = r'project = "GPU" AND labels = "(.*)" AND statusCategory != Done ORDER BY key'
        label = re.fullmatch(jql, request.query["jql"])[1]
        return [{"id": str(ticket.number), "key": f"GPU-{ticket.number}"} for ticket in self.open_with(label)]

    def _search_by_token(self, request):
        issues, start = self.found(request), int(request.query.get("nextPageToken", 0))
        end = start + PAGE_SIZE
        more = {"nextPageToken": str(end)} if end < len(issues) else {}
        return Response(200, {"issues": issues[start:end], "isLast": not more, **more})

    def _issue(self, request, number):
        ticket = self.tickets[int(number)]
        fields = {
            "description": ticket.description.text or None,
            "created": _time(ticket.description.id),
            "creator": {self.account_field: ticket.description.author},
            # By name, as Jira's screens sort them, and not by age.
            "attachment": [self._file(each) for each in sorted(ticket.files, key=_name) if each.id in self.files],
        }
        fields["project"] = {"key": "GPU", "projectTypeKey": self.project_type}
        asked = {name: fields[name] for name in request.query["fields"].split(",")}
        return Response(200, {"key": f"GPU-{number}", "fields": asked})

    def _request(self, _request):
        return Response(200, {"requestFieldValues": [{"fieldId": name} for name in self.customers_fields]})

    def _comments(self, request, number):
        comments = [{"properties": [], **self._comment(entry)} for entry in self.tickets[int(number)].comments]
        for comment in comments:
            if request.query.get("expand") != "properties" or comment["properties"] is None:
                del comment["properties"]
        return by_offset(request, "comments", comments)

    def _upload(self, request, number):
        if request.headers["X-Atlassian-Token"] != "no-check":
            return Response(403, b"XSRF check failed")
        file = self.store(self.account, *request.file("file"))
        self.tickets[int(number)].files.append(file)
        return Response(200, [self._file(file)])

    def _common(self, item):
        return {"id": str(item.id), "author": {self.account_field: item.author}, "created": _time(item.id)}

    def _comment(self, entry):
        return {**self._common(entry), "body": entry.text, **entry.extra}

    def _file(self, file):
        fields = {"filename": file.name, "size": len(file.content), "content": self.content_url(file)}
        return {**self._common(file), **fields}


class FakeJiraDataCenter(FakeJiraCloud):
    token = "NjQ5MDEyMzQ1Njc4OQ+/"
    authorization = f"Bearer {token}"
    account_field = "name"

    def add_edition_routes(self):
        self.api("GET", "/rest/api/2/search", lambda request: by_offset(request, "issues", self.found(request)))
        self.api("GET", r"/secure/attachment/(\d+)/[^/]+", lambda _, id_: Response(200, self.files[int(id_)].content))

    def content_url(self, file):
        return f"{self.site}/secure/attachment/{file.id}/{quote(file.name, safe='')}"


def by_offset(request, name, items):
    start = int(request.query.get("startAt", 0))
    page = items[start : start + PAGE_SIZE]
    return Response(200, {"startAt": start, "maxResults": PAGE_SIZE, "total": len(items), name: page})


def _name(file):
    return file.name


def _time(serial):
    return moment(serial).strftime("%Y-%m-%dT%H:%M:%S.000+0000")
