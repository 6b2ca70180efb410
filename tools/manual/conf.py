"""Sphinx's settings. scripts/docs runs Doxygen first, and names its folder in WAVEMMA_MANUAL."""

import os
import re
import sys
from pathlib import Path

from sphinx.application import Sphinx

sys.path.insert(0, str(Path(__file__).parent))

project = html_title = "wavemma"
extensions = ["myst_parser", "breathe", "api_reference"]
myst_heading_anchors = 4
smartquotes = False  # They would make a dash of an option's "--".

breathe_projects = {"wavemma": f"{os.environ['WAVEMMA_MANUAL']}/xml"}
breathe_default_project = "wavemma"
breathe_show_include = False
cpp_id_attributes = ["__host__", "__device__"]
cpp_index_common_prefix = ["wavemma::"]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["manual.css"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False


def relink(_: Sphinx, _path: Path, _page: str, source: list[str]) -> None:
    """Some pages include a file of the root, whose links start from there."""

    def from_docs(link: re.Match[str]) -> str:
        target = re.sub(r"^(CONTRIBUTING|CHANGELOG)\.md", lambda x: f"docs/{x[0].lower()}", link[0])
        return os.path.relpath(target, "docs")

    source[0] = re.sub(r"(?<=\]\()[\w./-]+(?=[#)])", from_docs, source[0])


def setup(app: Sphinx) -> None:
    app.connect("include-read", relink)
