"""The tokenizer against reference counts.

The counts were made once with tiktoken 0.14.0, which the project does not install, as
`len(tiktoken.get_encoding("o200k_base").encode_ordinary(text))` for each text below.
"""

import base64
import hashlib
import json

import genai_prices
import pytest
from helpers import ROOT

from assay.cost import tokens
from assay.report.run.summary import summarise

ROWS = [
    {"id": f"ISS-{row * 37}", "open": row % 3 == 0, "score": row / 7, "tags": ["a/b", None, "Zoë"]}
    for row in range(200)
]
NOISE = b"".join(hashlib.sha256(bytes([byte])).digest() for byte in range(256))
CODE = '''
def parseHTTPHeader(raw_line: bytes, *, limit=0x1F) -> dict[str, str]:
\t"""Splits one line."""
\tif (n := len(raw_line)) >= limit and not raw_line.endswith(b"\\r\\n"):
\t\traise ValueError(f"{n!r} bytes")  # see ../docs/limits.md
const total = rows?.map((row) => row.size ?? 0).reduce((a, b) => a + b, 0);
'''
TEXTS = {
    "empty": "",
    "compact JSON": json.dumps(ROWS, separators=(",", ":"), ensure_ascii=False),
    "indented JSON": json.dumps(ROWS, indent=2),
    "JSON in a string": json.dumps(json.dumps(ROWS[:20], indent=1)),
    "prose": "It's late, and THEY'RE sure we'll miss the 9:40 ferry; I'd say don't run.\n\n" * 20,
    "code": CODE * 10,
    "CJK": "服务器返回了五十行数据。サーバーは五十行を返しました。서버가 오십 행을 반환했습니다."
    * 20,
    "other scripts": "Сервер ответил. أجاب الخادم. सर्वर ने जवाब दिया। เซิร์ฟเวอร์ตอบ Cafe\u0301 " * 10,
    "emoji": "🙂🚀 👩\u200d👩\u200d👧 🇳🇴👍🏽 ✔\ufe0f" * 30,
    "digits": "1234567890" * 500 + " 3.14159 -1e-07 1,000,000",
    "whitespace": " " * 5000 + "x" + "\n" * 300 + "\t" * 300 + " \r\n" * 100 + "\u00a0\u3000 y  ",
    "one letter": "a" * 10_000,
    "base64": base64.b64encode(NOISE).decode(),
    "hex": NOISE.hex(),
    "control characters": "".join(map(chr, range(256))) * 3,
    "special-token look-alikes": "<|endoftext|> a<|endofprompt|>b <|im_start|>user<|im_end|>" * 5,
    "half a surrogate pair": "before \ud83d after",
}
COUNTS = {
    "empty": 0,
    "compact JSON": 6278,
    "indented JSON": 10878,
    "JSON in a string": 1327,
    "prose": 440,
    "code": 1011,
    "CJK": 580,
    "other scripts": 242,
    "emoji": 600,
    "digits": 1683,
    "whitespace": 184,
    "one letter": 1250,
    "base64": 7451,
    "hex": 9352,
    "control characters": 645,
    "special-token look-alikes": 141,
    "half a surrogate pair": 3,
}


@pytest.mark.parametrize("name", TEXTS)
def test_counts_equal_tiktokens(name):
    assert tokens.count(TEXTS[name]) == COUNTS[name]


def test_the_summary_says_what_counted_and_priced():
    versions = summarise([], []).versions
    assert versions["genai-prices"] == genai_prices.__version__
    assert f'"toktok-rs=={versions["toktok-rs"]}"' in (ROOT / "pyproject.toml").read_text()
