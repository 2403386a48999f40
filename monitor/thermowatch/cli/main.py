"""The entry point: status 2 for a bad plant file, file or call, 1 for any other failure, with no traceback."""

import gc
import io
import logging
import os
import sys

from thermowatch.errors import BadInput, Failure


def main() -> None:
    # The matrices are small, so threads would only cost. This must be said before numpy is first imported.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # By default, a batch of messages would be searched for cycles over and over.
    gc.set_threshold(max(gc.get_threshold()[0], 20_000))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr does, for signs that the console lacks
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    from thermowatch.cli.app import app_for

    try:
        app_for(sys.argv[1:])(prog_name="thermowatch")
    except (BadInput, Failure, OSError) as error:
        print(f"thermowatch: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)


if __name__ == "__main__":
    main()
