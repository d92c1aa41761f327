"""The UART and I2C oracles, the sigrok tools and their studies.

The figures for real recordings are those of sigrok-cli 0.7.2.
"""

import json
import runpy
import shutil
import struct
import subprocess
import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
import waveforms
from helpers import ROOT, Workspace, bundled, invoke, need, regrade
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.base.errors import AssayError
from assay.prepare import oracles
from assay.prepare.oracles.formats import i2c, recording, uart
from assay.replies.reply import Reply
from assay_server.errors import ToolError
from assay_server.evidence import Store
from assay_server.families import sigrok

HELLO = list(b"Hello world\r\n" * 5)
METER = b"".join(2 * (reading + b"3002\r\n") for reading in (b"50679", b"50727", b"50751"))
NUNCHUK = ["75 7F 77 4F 82 3B", "75 7F 75 44 82 34", "75 7F 77 43 83 5D"]
READ = (0x52, 1, [1, 2], "AAN", True)
SIGNALS = runpy.run_path(str(ROOT / "studies/code/signals.py"))


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("signals") / "capture.sr"


@pytest.fixture(scope="module")
def sigrok_cli():
    need(shutil.which("sigrok-cli"), "sigrok-cli is not installed")

    def annotations(path, decoder, selected):
        command = ["sigrok-cli", "-i", path, "-P", decoder, "-A", selected]
        output = subprocess.check_output([*command, "--protocol-decoder-samplenum"], text=True)
        lines = [line.split() for line in output.splitlines()]
        return [(list(map(int, words[0].split("-"))), int(words[-1], 16)) for words in lines]

    return annotations


def oracle(*arguments):
    return json.loads(invoke("oracle", *arguments).stdout)["facts"]


def read_uart(file, line, **params):
    return oracles.read("uart", waveforms.record(file, {"RX": line}), {"baud": 100_000} | params)


def read_i2c(file, scl, sda):
    return oracles.read("i2c", waveforms.record(file, {"SCL": scl, "SDA": sda}), {})


def faults(facts):
    return {kind: fault["samples"] for kind, fault in facts["faults"].items()}


@pytest.mark.parametrize(
    ("name", "params", "values", "ends"),
    [
        (
            "max3232e_hello_world_57600_8n1",
            ["channel=MAX3232E DOUT1", "baud=57600", "invert=True"],
            HELLO,
            [[71286, 85176], [4686031, 4699921]],
        ),
        (
            "hello_world_7e1_115200",
            ["baud=115200", "data_bits=7", "parity=EVEN", "stop_bits=1"],
            list(b"Hello World!\r\n" * 4),
            [[256, 317], [6566, 6627]],
        ),
        (
            "uart_count_19200_9n1",
            ["channel=tx", "baud=19200", "data_bits=9", "invert=no"],
            [(0x1F4 + step) % 512 for step in range(545)],
            [[163, 398], [296357, 296592]],
        ),
        (
            "es51978",
            ["channel=rx", "baud=2400", "data_bits=7", "parity=o"],
            list(METER),
            [[24382, 24673], [183132, 183423]],
        ),
    ],
)
def test_real_uart_recordings(artifact, name, params, values, ends):
    facts = oracle("uart", artifact(name), *params)
    assert (facts["values"], facts["faults"]) == (values, {})
    assert [facts["spans"][0], facts["spans"][-1]] == ends


@pytest.mark.parametrize(
    ("name", "payloads", "counts", "last"),
    [
        ("wii_nunchuk_init_reg_3xdata", NUNCHUK, (7, 0, 7), (12808436, 0x52, 12810001)),
        ("bh1750_hresolutionmode", ["00 29"], (4, 2, 4), (63800, 0x23, 63953)),
        ("rtc_ds1307_200khz", ["30 35 23 01 10 03 13"] * 7, (7, 7, 7), (23299, 0x68, 23447)),
    ],
)
def test_real_i2c_recordings(artifact, sigrok_cli, name, payloads, counts, last):
    facts = oracle("i2c", artifact(name), "scl=SCL", "sda=SDA")
    assert facts["read_payloads"] == [list(bytes.fromhex(payload)) for payload in payloads]
    assert (facts["starts"], facts["repeated_starts"], facts["stops"]) == counts
    segment = facts["segments"][-1]
    assert (segment["start_sample"], segment["address"], segment["stop_sample"]) == last
    theirs = sigrok_cli(artifact(name), "i2c:scl=SCL:sda=SDA", "i2c=data-read")
    assert facts["spans"] == [span for span, _ in theirs]


@st.composite
def layouts(draw):
    unitsize = draw(st.integers(1, 5))
    return {
        "unitsize": unitsize,
        "first_bit": draw(st.integers(0, 8 * unitsize - 2)),
        "version": draw(st.sampled_from([1, 2])),
        "chunk": draw(st.integers(200, 2000)),
    }


def small_blocks(size):
    """So that frames and bytes lie across the ends of blocks."""
    return patch.object(recording, "BLOCK_BYTES", size)


@settings(max_examples=60)
@given(
    sent=st.lists(st.tuples(st.integers(0, 511), st.sampled_from([0, 0, 0.3, 7])), max_size=12),
    frame=st.fixed_dictionaries(
        {
            "data_bits": st.integers(5, 9),
            "parity": st.sampled_from(["none", "even", "odd", "mark", "space"]),
            "stop_bits": st.sampled_from([1, 1.5, 2]),
            "invert": st.booleans(),
        }
    ),
    baud=st.integers(30_000, 125_000),
    speed=st.floats(0.98, 1.02),
    layout=layouts(),
    block=st.integers(50, 2000),
)
def test_uart_reads_back_what_was_sent(file, sent, frame, baud, speed, layout, block):
    values = [value % 2 ** frame["data_bits"] for value, _ in sent]
    line = waveforms.uart(values, 1e6 / baud / speed, gaps=[gap for _, gap in sent], **frame)
    noise = np.arange(len(line), dtype=np.uint8) % 2
    waveforms.record(file, {"noise": noise, "RX": line}, **layout)
    with small_blocks(block):
        facts = oracles.read("uart", file, {"channel": "RX", "baud": baud, **frame})
    assert (facts["values"], facts["faults"], facts["samples"]) == (values, {}, len(line))


@st.composite
def segments(draw):
    data = draw(st.lists(st.integers(0, 255), max_size=4))
    acks = draw(st.text("AN", min_size=len(data) + 1, max_size=len(data) + 1))
    return draw(st.integers(0, 127)), draw(st.integers(0, 1)), data, acks, draw(st.booleans())


@settings(max_examples=60)
@given(st.lists(segments(), max_size=5), st.floats(4, 20), layouts(), st.integers(50, 2000))
def test_i2c_reads_back_what_was_sent(file, sent, width, layout, block):
    sent = [*sent, READ]
    scl, sda = waveforms.i2c(sent, width)
    waveforms.record(file, {"data": sda, "clock": scl}, **layout)
    with small_blocks(block):
        facts = oracles.read("i2c", file, {"scl": "clock", "sda": "data"})
    assert facts["read_payloads"] == [data for _, reading, data, _, _ in sent if reading and data]
    assert facts["faults"] == {}
    assert sent == [
        (
            segment["address"],
            segment["direction"] == "read",
            segment["data"],
            segment["acks"],
            bool(segment["stop_sample"]),
        )
        for segment in facts["segments"]
    ]


def test_uart_agrees_with_sigrok_on_a_line_with_glitches(file, sigrok_cli):
    random = np.random.default_rng(1)
    line = waveforms.uart(random.integers(1, 256, 200), 10, gaps=random.integers(0, 12, 200))
    line[random.integers(1, len(line) - 500, 100)] ^= 1
    with small_blocks(333):
        facts = read_uart(file, line)
    assert "false_start" in facts["faults"]
    theirs = sigrok_cli(file, "uart:rx=RX:baudrate=100000", "uart=rx-data")
    assert list(zip(facts["spans"], facts["values"], strict=True)) == theirs


def test_uart_reports_faults_and_guesses_no_frame(file):
    line = waveforms.uart([0x55, 0], 10, gaps=2)  # The frames start at samples 20 and 140.
    cut = read_uart(file, line[:200])
    assert (cut["values"], faults(cut)) == ([0x55], {"incomplete_frame": [140]})
    assert cut["bounds"] == [[20, 35, 105, 120]]
    assert faults(read_uart(file, line[150:])) == {"incomplete_frame": [0]}
    line[110:120] = line[230:240] = 0
    assert faults(read_uart(file, line)) == {"framing_error": [20], "break": [140]}
    even = waveforms.uart([1], 10, parity="even")
    assert faults(read_uart(file, even, parity="odd")) == {"parity_error": [20]}


def test_i2c_reports_faults_and_guesses_no_byte(file):
    scl, sda = waveforms.i2c([READ], 4)  # START is at sample 4, and clock n at 8 + 4n.
    assert read_i2c(file, scl, sda)["bounds"] == [[40, 44, 72, 80], [76, 80, 108, 118]]
    cut = read_i2c(file, scl[:100], sda[:100])
    assert cut["read_payloads"] == [[1]]
    assert faults(cut) == {"incomplete_segment": [4], "incomplete_byte": [100]}
    late = read_i2c(file, scl[50:], sda[50:])
    assert (late["read_payloads"], list(late["faults"])) == ([], ["stray_clock"])


def edit(old, new):
    return lambda members: members.update(metadata=members["metadata"].replace(old, new))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (edit("=TX", "=RX"), "channel 'RX' is ambiguous"),
        (edit("=RX", "=D0"), "absent. Its channels: 'D0', 'TX'"),
        (edit("probe1=", "probe17="), "outside its 2-byte samples"),
        (edit("unitsize=2", "unitsize=0"), "no unitsize"),
        (edit("1 MHz", "fast"), "no samplerate"),
        (edit("1 MHz", "150 kHz"), "a bit needs from 2"),
        (edit("capturefile", "analog1"), "0 devices"),
        (lambda members: members.pop("logic-1-2"), "logic-1-2 is missing"),
        (lambda members: members.pop("metadata"), "not a sigrok recording"),
        (lambda members: members.update(version="3"), "version is '3'"),
        (lambda members: members.update({"logic-1-1": b"1"}), "last sample has 1 of 2 bytes"),
        (lambda members: members.update(metadata=bytes(2**23)), "past the limit"),
    ],
)
def test_a_bad_recording_is_refused(file, damage, cause):
    line = waveforms.uart([1, 2], 10)
    members = waveforms.members({"RX": line, "TX": line}, unitsize=2, chunk=100)
    damage(members)
    with pytest.raises(AssayError, match=f"capture.sr: .*{cause}"):
        oracles.read("uart", waveforms.pack(file, members), {"channel": "RX", "baud": 100_000})


def test_long_and_forged_recordings_stay_in_little_memory(file):
    line = np.r_[np.ones(2**25, np.uint8), waveforms.uart([7], 10)]
    whole = waveforms.record(file, {"RX": line}, version=1).read_bytes()
    size, count = whole.index(b"PK\1\2") + 24, len(whole) - 12

    def forge(at, field):
        return whole[:at] + field + whole[at + len(field) :]

    tracemalloc.start()
    try:
        assert oracles.read("uart", file, {"baud": 100_000})["values"] == [7]
        for content in (
            forge(size, struct.pack("<I", 100)),  # a bomb
            forge(size, struct.pack("<I", 2**31)),
            forge(count, struct.pack("<H", 60_000)),
            whole[:-30],
        ):
            file.write_bytes(content)
            with pytest.raises(AssayError, match=r"capture\.sr: "):
                oracles.read("uart", file, {"baud": 100_000})
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_much_traffic_loses_its_places_and_then_is_refused(file, monkeypatch):
    line, bus = waveforms.uart([1] * 30, 10), waveforms.i2c([READ] * 15, 4)
    for module in (uart, i2c):
        monkeypatch.setattr(module, "MAX_PLACED", 10)
    serial, reads = read_uart(file, line), read_i2c(file, *bus)
    assert (serial["values"], serial["spans"]) == ([1] * 30, None)
    assert (reads["read_payloads"], reads["segments"]) == ([[1, 2]] * 15, None)
    for module, read in (
        (uart, lambda: read_uart(file, line)),
        (i2c, lambda: read_i2c(file, *bus)),
    ):
        monkeypatch.setattr(module, "MAX_VALUES", 20)
        with pytest.raises(AssayError, match="past the limit of 20"):
            read()


def decode(file, **arguments):
    scl, sda = waveforms.i2c([READ], 4)
    path = str(waveforms.record(file, {"SCL": scl, "SDA": sda}))
    defaults = {"path": path, "decoder": "i2c", "channels": {"scl": "SCL", "sda": "SDA"}}
    return sigrok.TOOLS[0].call(defaults | arguments, Store())["result"]


def test_the_server_selects_and_pages(file, sigrok_cli):
    first = decode(file, annotations=["data-read"], limit=1)
    assert first["lines"] == ["44-76 i2c-1: Data read: 01"]
    assert (first["total_lines"], first["next_offset"], first["samplerate"]) == (2, 1, 10**6)
    rest = decode(file, annotations=["data-read"], offset=1, limit=None)
    assert (rest["lines"], rest["next_offset"]) == (["80-112 i2c-1: Data read: 02"], None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"channels": {"scl": "SCL", "sda": "D7"}}, "0 channels are named D7"),
        ({"channels": {"scl": "SCL"}}, "needs a channel for sda"),
        ({"options": {"address_format": "shifted:sda=SCL"}}, "should match pattern"),
        ({"annotations": ["data"]}, "Annotation 'data' not found"),
    ],
)
def test_the_server_guesses_nothing(file, sigrok_cli, arguments, cause):
    with pytest.raises(ToolError, match=cause):
        decode(file, **arguments)


def test_the_server_names_the_missing_package(file, monkeypatch):
    monkeypatch.setenv("PATH", str(file.parent))
    with pytest.raises(ToolError, match="Install the sigrok-cli package"):
        decode(file)


@pytest.fixture(
    scope="module", params=[("uart", "max3232e"), ("i2c", "nunchuk")], ids=lambda param: param[0]
)
def study(request, tmp_path_factory, sigrok_cli):
    name, case = request.param
    workspace = Workspace(tmp_path_factory.mktemp(name) / "w")
    return bundled(workspace, f"studies/{name}.yaml", case=case)


@pytest.mark.slow
def test_every_arm_is_correct_but_the_negative_control(study):
    for candidate, (_, _, grades) in study.items():
        baseline, trial = grades.trials
        assert baseline.correct and baseline.metrics["bare_seconds"]
        assert trial.correct == (candidate != "uninverted")
        assert trial.metrics["errors"] == 0
        assert trial.metrics["calls"] == {"discovery": 2, "pages": 3}.get(candidate, 1)
        assert trial.metrics["reply_bytes"] < baseline.metrics["reply_bytes"]


def octets(answer):
    return answer.get("values") or answer["read_payloads"][0]


def move(start, end):
    """Moves the ends of the second interval by these fractions of its length."""

    def change(answer, replies):
        first, last = answer["intervals"][1]
        length = last - first
        answer["intervals"][1] = [first + round(start * length), last + round(end * length)]

    return change


def fail_twice(answer, replies):
    failed = {"result": {"isError": True, "content": [{"type": "text", "text": "busy"}]}}
    replies[:] = [Reply(failed), *replies, Reply(failed)]


def forge(index):
    return lambda answer, replies: replies[index].data["result"]["lines"].pop()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "failed"),
    [
        (lambda answer, _: octets(answer).__setitem__(0, 0), {"facts", "citations"}),
        (lambda answer, _: octets(answer).reverse(), {"facts", "citations"}),
        (move(0.5, 0.5), {"facts", "citations"}),
        (move(0, -0.5), {"facts", "citations"}),
        (move(-0.5, 0), {"facts", "citations"}),
        (move(0, -0.03), {"citations"}),  # True of the samples, but not what was cited.
        (lambda answer, _: answer["citations"].append("ev_unknown"), {"citations"}),
        (lambda answer, _: answer["citations"].pop(), {"citations"}),
        (lambda answer, _: answer["citations"].reverse(), set()),
        (lambda answer, _: answer.pop("limitations"), {"limitations"}),
        (fail_twice, set()),
        (forge(1), {"citations"}),
        (forge(2), set()),  # The first page was seen whole before.
    ],
)
def test_an_injected_answer_fails_the_right_grade(study, change, failed):
    cohort, facts, grades = study["pages"]
    results = regrade(cohort, facts, grades.trials[1], change)
    assert results == {
        name: "failed" if name in failed else "passed"
        for name in ("facts", "citations", "limitations")
    }


def test_cited_pages_combine_in_sample_order_unless_they_conflict():
    def page(line, sha256="a"):
        subject, result = {"sha256": sha256}, {"lines": [line]}
        return {"operation": "decode_signal_recording", "subject": subject, "result": result}

    def support(pages):
        return SIGNALS["uart_support"](pages, {})

    first, second = "10-90 uart-1: 41", "110-190 uart-1: 42"
    assert support([page(second), page(first), page(second)])["values"] == [0x41, 0x42]
    for other in ("10-90 uart-1: 43", "20-100 uart-1: 41"):
        assert "conflict" in support([page(first), page(other)])
    assert "one recording" in support([page(first), page(second, "b")])
