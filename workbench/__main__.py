"""`python -m threshcap`."""

from threshcap.cli.main import run

if __name__ == "__main__":
    run()
