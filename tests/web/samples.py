from tests.texts import NEWS

MARKUP = "<img src=x onerror=alert(1)>\"'</title></script>{{ 7 * 7 }}"


def submit(api, wait=60, **body):
    answer = api.post("/api/runs", params={"wait": wait}, json=body or {"text": NEWS})
    assert answer.is_success, answer.text
    return answer.json()


def upload(api, files, **fields):
    parts = [("files", pair) for pair in files.items()]
    answer = api.post("/api/uploads?wait=60", files=parts, data=fields)
    assert answer.is_success, answer.text
    return answer.json()


def notes(count, first=0):
    return [
        {"id": f"n{n}", "text": f"Flood note {n} is short."} for n in range(first, first + count)
    ]


def pages(api, path, key="results", **query):
    """Everything that following the cursor gives."""
    found = []
    while True:
        page = api.get(path, params=query).json()
        found += page[key]
        if page["next"] is None:
            return found
        query["cursor"] = page["next"]
