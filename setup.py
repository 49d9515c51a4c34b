"""Finds the packages, which lie under four roots. All else is in setup.cfg."""

from setuptools import find_packages, setup

ROOTS = {
    "driftcup": ".",
    "driftcup_ingestion": "ingestion_program",
    "driftcup_learner": "sample_code_submission",
    "driftcup_scoring": "scoring_program",
}

packages = ["driftcup._kit"]  # the clone's own files, from which `driftcup init` writes a kit
folders = {"driftcup._kit": "."}
for name, root in ROOTS.items():
    packages += find_packages(root, include=[name, f"{name}.*"])
    folders[name] = f"{root}/{name}".removeprefix("./")

setup(packages=packages, package_dir=folders)
