"""Modules that a submission of 2018 imports by name. This folder is put on its path."""
