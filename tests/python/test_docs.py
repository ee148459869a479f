"""The examples in the docs run, and print what the docs say."""

import sys

import pytest
from support import ROOT, examples_in, need_gpu, pkg_config, run, run_installed

PAGES = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/*.md"))]


def cases(language):
    return [
        pytest.param(code, printed, id=f"{page}-{index}")
        for page in PAGES
        for index, (code, printed) in enumerate(examples_in(page, language))
    ]


@pytest.mark.parametrize(("code", "printed"), cases("python"))
def test_python(code, printed, tmp_path):
    if "cuda" in code:
        need_gpu()
    assert run(sys.executable, "-c", code, cwd=tmp_path) == printed


@pytest.mark.parametrize(("code", "printed"), cases("c"))
def test_c_through_pkg_config(code, printed, prefix, tmp_path):
    (tmp_path / "example.c").write_text(code)
    flags = ("-std=c99", "-Wall", "-Wpedantic", "-Werror")
    run("cc", *flags, "example.c", *pkg_config(prefix, "--cflags", "--libs"), cwd=tmp_path)
    assert run_installed(prefix, tmp_path / "a.out") == printed
