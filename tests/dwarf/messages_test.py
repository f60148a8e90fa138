"""What the user is told when debug information is missing, damaged or does not have the answer."""

import re
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import Box, found, need, rows, same

ORDER_ID = r'pid$target::ship:entry { printf("%d\n", args.order->id); exit(0); }'


def refusal(box: Box, script: str, target: str) -> str:
    return box.trace("-qn", script, "-c", target, status=1)[1]


def section_offset(image: bytes, wanted: str) -> int:
    table, = struct.unpack_from("<Q", image, 0x28)
    count, names = struct.unpack_from("<HH", image, 0x3c)
    headers = [struct.unpack_from("<IIQQQ", image, table + 64 * i) for i in range(count)]
    return next(int(header[4]) for header in headers
                if image.startswith(wanted.encode() + b"\0", headers[names][4] + header[0]))


def with_type_changed(box: Box, entry: str, new_type: str) -> str:
    """A copy of the program in which the entry that matches one pattern has another as its type."""
    dump, _ = box.run("readelf", "--debug-dump=info", str(box.targets / "orders"))
    entries = re.split(r"(?m)^ <\d+><", dump)
    changed, target = (next(text for text in entries if re.search(pattern, text, re.DOTALL))
                       for pattern in (entry, new_type))
    image = bytearray((box.targets / "orders").read_bytes())
    attribute = int(found(r"<(\w+)> +DW_AT_type", changed)[1], 16)
    struct.pack_into("<I", image, section_offset(bytes(image), ".debug_info") + attribute,
                     int(target.split(">")[0], 16))
    return box.write("cyclic", bytes(image))


def test_missing_information(box: Box) -> None:
    for script in (ORDER_ID, "line$target:a.out:orders.c:50", "BEGIN { trace(a.out`revenue); }",
                   "pid$target::ship:entry { trace(sizeof (struct order)); }",
                   "pid$target::ship:entry { trace((customer_t *)arg0); }"):
        found(r"orders-plain has no debug information: build it with -g.*DEBUGINFOD_URLS",
              refusal(box, script, "orders-plain"))


def test_missing_supplement(box: Box) -> None:
    alone = box.write("alone", (box.targets / "orders-dwz").read_bytes())
    found(r"orders.shared, which is missing", refusal(box, ORDER_ID, alone))


def test_unknown_names(box: Box) -> None:
    for expression, message in {
        "args.ordre": r"ship has no parameter ordre.*order",
        "args[3]": r"args\[",
        "args.order->idd": r"did you mean id",
        "locals.cost": r"ship has no variable cost at this point; it has .*discount",
        "a.out`profit": r"a.out has no variable",
        "libnone`profit": r"no module libnone",
        "sizeof (struct invoice)": r"struct invoice",
    }.items():
        found(message, refusal(box, f"pid$target::ship:entry {{ trace({expression}); }}", "orders"))
    found("self->", refusal(box, "pid$target::ship:return { trace(args.order); }", "orders"))


def test_line_without_code(box: Box) -> None:
    found(r"orders.c has no code at line 2; .* is \d+",
          refusal(box, "line$target:a.out:orders.c:2", "orders"))


def test_damaged_header(box: Box) -> None:
    image = bytearray((box.targets / "orders").read_bytes())
    start = section_offset(bytes(image), ".debug_info")
    image[start + 4:start + 40] = b"\xff" * 36
    damaged = box.write("damaged", bytes(image))
    found("debug information of damaged is damaged", refusal(box, ORDER_ID, damaged))

    out, _ = box.trace("-qn", "pid$target::ship:entry { @ = count(); }", "-c", damaged)
    need(rows(out)[-1] == "2", "an untyped probe does not need the debug information", out)


def test_typedef_of_itself(box: Box) -> None:
    typedef = r"DW_TAG_typedef.*: customer_t\n"
    found("damaged at entry 0x.*in terms of itself",
          refusal(box, ORDER_ID, with_type_changed(box, typedef, typedef)))


def test_struct_inside_itself(box: Box) -> None:
    cyclic = with_type_changed(box, r"DW_TAG_member.*: next\n", r"DW_TAG_structure.*: order\n")
    found("damaged at entry 0x.*contains itself", refusal(box, ORDER_ID, cyclic))


class SymbolServer(HTTPServer):
    """A debuginfod on the loopback interface that has one file, or none."""

    def __init__(self, content: bytes | None) -> None:
        self.requests: list[str] = []
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                server.requests.append(self.path)
                self.send_response(200 if content else 404)
                self.send_header("Content-Length", str(len(content or b"")))
                self.end_headers()
                self.wfile.write(content or b"")

            def log_message(self, *arguments: object) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.environment = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{self.server_port}"}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *arguments: object) -> None:
        self.shutdown()
        self.server_close()


def test_debuginfod_serves_symbols_and_types(box: Box) -> None:
    script = ORDER_ID.replace("::ship", ":a.out:ship")
    with SymbolServer((box.targets / "orders.debug").read_bytes()) as server:
        out, _ = box.trace("-qn", script, "-c", "orders-stripped", env=server.environment)
    same(out, ["17"])
    found(r"\A/buildid/[0-9a-f]{40}/debuginfo\Z", "".join(server.requests))


def test_debuginfod_is_not_asked_without_need(box: Box) -> None:
    script = "pid$target::ship:entry, pid$target:libc:puts:entry { exit(0); }"
    with SymbolServer(None) as server:
        box.trace("-qn", script, "-c", "orders-plain", env=server.environment)
    need(not server.requests, "expected no request", server.requests)


def test_debuginfod_without_the_file(box: Box) -> None:
    with SymbolServer(None) as server:
        _, err = box.trace("-qn", ORDER_ID, "-c", "orders-plain", env=server.environment, status=1)
    found("debuginfod has no file for build-id", err)


def test_debuginfod_with_the_wrong_file(box: Box) -> None:
    with SymbolServer((box.targets / "orders.debug").read_bytes()) as server:
        _, err = box.trace("-qn", ORDER_ID, "-c", "orders-plain", env=server.environment, status=1)
    found("no debug information.*build", err)


def test_language_with_another_convention(box: Box) -> None:
    """Fortran describes an integer and passes its address, so C's convention must not be used."""
    fortran_95 = 0x0e
    dump, _ = box.run("readelf", "--debug-dump=info", str(box.targets / "orders-gcc-O0"))
    image = bytearray((box.targets / "orders-gcc-O0").read_bytes())
    attribute = int(found(r"<(\w+)> +DW_AT_language", dump)[1], 16)
    image[section_offset(bytes(image), ".debug_info") + attribute] = fortran_95
    _, err = box.trace("-qn", "pid$target::ship:entry { trace(args.discount); }", "-c",
                       box.write("fortran", bytes(image)))
    found(r"optimised out \(args.discount\)", err)


def test_name_with_several_meanings(box: Box) -> None:
    script = r'pid$target::%s:entry { printf("%%d\n", ((struct node *)arg0)->value); }'
    for function, value, line in (("first", "2", 31), ("second", "6", 8)):
        out, err = box.trace("-qn", script % function, "-c", "twins-linked")
        same(out, [value])
        found(rf"twins-linked has more than one node; that of twins.c:{line} is used", err)
    for name in ("a.out`count", "SIDE"):
        _, err = box.trace("-qn", f"BEGIN {{ trace({name}); exit(0); }}", "-c", "twins-linked")
        found(r"has more than one (count|SIDE); that of", err)


def test_namesakes_that_only_look_alike(box: Box) -> None:
    """Both take a `struct node *` and an int, but another struct, and the int by another name."""
    script = r"""pid$target::weigh:entry { printf("%d\n", args.node->value); }
        pid$target::weigh:entry { printf("%d\n", args.bonus); }"""
    out, err = box.trace("-qn", script, "-c", "twins-linked")
    same(out, ["2", "100"])
    found("node has another type in another weigh", err)
    found("another weigh has extra in the place of bonus", err)


def test_thread_local_variable_outside_any_thread(box: Box) -> None:
    _, err = box.trace("-qn", "BEGIN { trace(a.out`own); } BEGIN { exit(0); }", "-c", "per_thread")
    found("own is thread-local, so only a probe that fires in a thread", err)


def test_split_debug_information_that_is_not_read(box: Box) -> None:
    """From elfutils 0.191 on, libdw reads a .dwp."""
    for script in ORDER_ID, "BEGIN { trace(a.out`grid[0][0] + 17); exit(0); }":
        found(r"-gsplit-dwarf, and \S+\.dwo is missing", refusal(box, script, "orders-unpacked"))
    out, err = box.trace("-qn", ORDER_ID, "-c", "orders-packed", status=None)
    need("17" in rows(out) or "is in orders-packed.dwp, which libdw" in err, "no cause", err)


def test_damaged_zstd(box: Box) -> None:
    image = bytearray((box.targets / "orders-zstd").read_bytes())
    struct.pack_into("<Q", image, section_offset(bytes(image), ".debug_info") + 8, 1 << 40)
    found("zstd cannot decompress it", refusal(box, ORDER_ID, box.write("bomb", bytes(image))))
