"""The commands that are not jobs. As in `jobs`, a module that declares one imports nothing slow at its top."""
