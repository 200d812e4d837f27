"""`python -m streammetrics` is the `streammetrics` command."""

from streammetrics.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
