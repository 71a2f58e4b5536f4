from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.anchors, self.words = set(), [], [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.words).replace(" <wbr> ", "").split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.words += ["<wbr>"] * (tag == "wbr")
        self.anchors += [value for name, value in attrs if name == "id"]
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.words.append(data)
