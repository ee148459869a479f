"""The Fortran module names all that the headers do, in their order. test_install_c.py has sizes."""

import re

from support import ROOT

HEADERS = "".join(path.read_text() for path in sorted(ROOT.glob("include/upsweep/*.h")))
C = re.sub(r"/\*.*?\*/", "", HEADERS, flags=re.DOTALL)
FORTRAN = re.sub(r"!.*|&\n", "", (ROOT / "fortran/upsweep.f90").read_text())


def c_names(declarations):
    plain = re.sub(r"\(\*(\w+)\)\([^)]*\)", r"\1", declarations)  # Pointers to functions.
    return [name for name in re.findall(r"(\w+)(?:\[\w+\])?\s*(?:[,;]|$)", plain) if name != "void"]


def fortran_names(declarations):
    return re.findall(r"(?:::|,) *(\w+)", re.sub(r"\([^()]*\)", "", declarations))


def test_arguments():
    wanted = re.findall(r"^UPS_API [^(]*?(\w+)\((.*?)\);", C, re.DOTALL | re.MULTILINE)
    got = re.findall(r"function (\w+)\((.*?)\)\s+bind\(c\)", FORTRAN)
    assert {name: re.findall(r"\w+", it) for name, it in got} == {
        name: c_names(it) for name, it in wanted
    }


def test_fields():
    wanted = re.findall(r"typedef struct (\w+) \{(.*?)\}", C, re.DOTALL)
    got = re.findall(r"type, bind\(c\) :: (\w+)(.*?)end type", FORTRAN, re.DOTALL)
    assert {name.removesuffix("_layout"): fortran_names(it) for name, it in got} == {
        name: c_names(it) for name, it in wanted
    }


def test_constants():
    wanted = re.findall(r"(UPS_\w+) = \d", C) + re.findall(r"#define (UPS_\w+) +[\d(I]", C)
    assert set(wanted) <= set(re.findall(r"UPS_\w+", FORTRAN))
