"""A failure in a library, with a message that is too long for a narrow terminal."""

from packaging.specifiers import SpecifierSet


def check(requirement):
    return SpecifierSet(requirement)


def run():
    check("any release that is newer than the one which the cluster has installed by default")
