"""Run as a script, so that this folder, with its stand-in for Salt, comes first on the import path."""

from spindrift_napalm.worker import main

if __name__ == "__main__":
    main()
