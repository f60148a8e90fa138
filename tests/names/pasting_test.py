"""Any name that -l prints is a description of that probe, and of no other."""

import re

from harness import Box, need


def _listed(box: Box, program: str, *how: str) -> list[tuple[str, str]]:
    out, _ = box.trace("-l", *how, "-c", program)
    return re.findall(r"^ *\d+ +pid\d+ +\S+ +(.*) (\S+)$", out, re.MULTILINE)


def _check(box: Box, program: str, description: str, wanted: str) -> None:
    everything = _listed(box, program, "-n", f"pid$target:a.out:{description}")
    probes = [probe for probe in everything if re.search(wanted, probe[0])]
    need(len(probes) > 3, "too few names", everything)
    for quote in '"', "":
        script = "".join(f"pid$target:a.out:{quote}{function}{quote}:{name} {{}}\n"
                         for function, name in probes)
        again = _listed(box, program, "-s", box.write("pasted.d", script))
        need(set(again) == set(probes), "other probes", set(again) ^ set(probes))
        need(len(again) == len(probes), "some name means several", again)


def test_c_plus_plus(box: Box) -> None:
    _check(box, "awkward", ":entry", ".")


def test_go(box: Box) -> None:
    _check(box, "generics", ":entry", r"^main\.|^type|^os\.|poll\.\(")


def test_rust(box: Box) -> None:
    for program in "parcels", "parcels-optimised":
        _check(box, program, "*<*:entry", "parcels|Option|dyn |; ")


def test_instructions_of_clones(box: Box) -> None:
    _check(box, "clones", "scale:[0-9]", ".")


def test_instructions_of_cold_parts(box: Box) -> None:
    _check(box, "catcher", ":[0-9]", r"\.cold$")
