#!/usr/bin/env python
"""The `factbench` command, for a checkout."""

import sys

from factbench.cli import main

if __name__ == "__main__":
    sys.exit(main())
