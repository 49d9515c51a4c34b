"""The sandbox: a confined child process, with its clock, its memory gauge and its cores."""
