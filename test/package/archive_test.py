"""The .tar.gz and .deb that CPack makes. They are unpacked, and never installed."""

import os
import re

from trees import BUILD, SCRIPTS, TOOLS, VERSION, PackageTest, files


class ArchiveTest(PackageTest):
    def pack(self, build, generator, pattern):
        options = ("--config", build / "CPackConfig.cmake", "-G", generator, "-B", self.folder)
        self.call("sh", "-c", 'umask 077 && exec "$@"', "sh", os.environ["CPACK"], *options)
        [archive] = self.folder.glob(pattern)
        return archive

    def unpack_deb(self, build):
        """Returns the control fields and the tree."""
        self.need("dpkg-deb", "dpkg-shlibdeps", "file")
        deb = self.pack(build, "DEB", f"wavemma_{VERSION}_*.deb")
        for line in self.call("dpkg-deb", "--contents", deb).splitlines():
            self.assertRegex(line, r"^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--|l\S+) root/root .* \./usr/")
        control = self.call("dpkg-deb", "--field", deb)
        fields = dict(re.findall(r"^(\S+): (.*)", control, re.MULTILINE))
        self.assertEqual((fields["Package"], fields["Version"]), ("wavemma", VERSION))
        self.assertIn("libboost-context-dev", fields["Recommends"])
        self.call("dpkg-deb", "--extract", deb, "root")
        return fields, self.folder / "root/usr"


class Tar(ArchiveTest):
    def test_holds_the_installed_tree(self):
        archive = self.pack(BUILD, "TGZ", f"wavemma-{VERSION}-*.tar.gz")
        self.call("tar", "-xf", archive)
        prefix = self.folder / archive.name.removesuffix(".tar.gz")
        self.check_tree(prefix, TOOLS)
        self.assertEqual(files(prefix), files(self.install(BUILD)))
        self.check_validates_a_gemm(prefix)


class Deb(ArchiveTest):
    def test_depends_on_what_the_tools_load(self):
        fields, prefix = self.unpack_deb(BUILD)
        self.check_tree(prefix, TOOLS)
        self.assertEqual(fields["Architecture"], self.call("dpkg", "--print-architecture").strip())
        for package in ("python3", "libc6", r"libstdc\+\+6", r"libg?omp\S*"):
            self.assertRegex(fields["Depends"], rf"(^|, ){package} \(>= ")
        self.assertNotIn("-dev", fields["Depends"])
        self.check_validates_a_gemm(prefix)


class HeadersDeb(ArchiveTest):
    def test_suits_any_machine(self):
        fields, prefix = self.unpack_deb(self.configure_headers())
        self.check_tree(prefix, SCRIPTS)
        self.assertEqual((fields["Architecture"], fields["Depends"]), ("all", "python3 (>= 3.9)"))
