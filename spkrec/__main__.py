"""python -m spkrec"""

from spkrec.cli import main

raise SystemExit(main())
