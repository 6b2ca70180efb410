"""Sphinx's directive `header`, which shows the public names of one header, in its order."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

from breathe.directives.content_block import DoxygenGroupDirective
from docutils import nodes
from public_header import INCLUDE, group_of, public_part
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

LOG = logging.getLogger(__name__)
shown: set[str] = set()


def names_in(group: str, env: BuildEnvironment) -> dict[str, int]:
    """The line of each name in a group, by its Doxygen id."""
    folder = Path(env.config.breathe_projects["wavemma"])
    tree = ElementTree.parse(folder / f"group__{group.replace('_', '__')}.xml")
    names = tree.findall(".//memberdef")
    for inner in tree.iter("innerclass"):
        if inner.get("prot") == "public":
            names += ElementTree.parse(folder / f"{inner.get('refid')}.xml").findall("compounddef")
    return {name.attrib["id"]: int(name.findall("location")[0].attrib["line"]) for name in names}


def tidied(entry: addnodes.desc) -> addnodes.desc:
    """Without `inline`, which all are, and with a bare name in the page's contents."""
    for keyword in list(entry.findall(addnodes.desc_sig_keyword)):
        if keyword.astext() == "inline":
            at = keyword.parent.index(keyword)
            del keyword.parent[at : at + 2]
    for signature in entry.findall(addnodes.desc_signature):
        signature["_toc_name"] = signature["_toc_name"].removeprefix("wavemma::")
    return entry


class Header(DoxygenGroupDirective):
    def run(self) -> list[nodes.Node]:
        group = group_of(INCLUDE / self.arguments[0])
        shown.add(group)
        self.arguments = [group]
        self.options = {"desc-only": None, "no-title": None}
        (description,) = (node[-1] for node in super().run() if isinstance(node, addnodes.desc))
        self.options = {"content-only": None, "members": ""}
        entries = [node for node in super().run() if isinstance(node, addnodes.desc)]

        for entry in entries:
            if not entry[-1].astext():  # Doxygen lets an empty struct pass.
                LOG.warning("%s has no comment", entry[0].astext(), location=self.get_location())
        lines = names_in(group, self.env)
        entries.sort(key=lambda entry: lines[next(entry.findall(nodes.target))["ids"][0]])
        return [*description.children, *map(tidied, entries)]


def check_complete(_: Sphinx, env: BuildEnvironment) -> None:
    for header in INCLUDE.rglob("*.hpp"):
        group = group_of(header)
        public = header.parent.name != "support" and public_part(header)
        if public and group not in shown and names_in(group, env):
            LOG.warning("%s has public names, and is on no page in docs/api", header)


def link_in_namespace(
    app: Sphinx, env: BuildEnvironment, link: addnodes.pending_xref, text: nodes.Element
) -> nodes.Element | None:
    """Breathe puts structs in namespace `wavemma`, and functions outside it, which miss them."""
    if link.get("refdomain") != "cpp" or link["reftype"] != "identifier":
        return None
    target = f"wavemma::{link['reftarget']}"
    page = link.get("refdoc", env.docname)
    return env.domains["cpp"].resolve_xref(env, page, app.builder, "identifier", target, link, text)


def setup(app: Sphinx) -> None:
    app.add_directive("header", Header)
    app.connect("missing-reference", link_in_namespace)
    app.connect("env-check-consistency", check_complete)
